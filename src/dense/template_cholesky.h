/* The part of template.h that factors definite matrices, from their lower triangles. */

static inline double squared_modulus(entry value)
{
    return creal(times(value, conjugated(value)));
}

/* Completes column j of L, given the square of its pivot. It has yet to meet columns `first` on. */
static void finish_column(block a, int first, int j, double square)
{
    const REAL pivot = (REAL)sqrt(square);
    combination step;
    step.count = j - first;
    step.scale = 1 / pivot;
    for (int k = first; k < j; k++)
        step.factors[k - first] = -conjugated(column(a, k)[j]);
    column(a, j)[j] = pivot;
    combine(column(a, j) + j + 1, a.rows - j - 1, a.ld, &step);
}

static bool cholesky(block a)
{
    for (int j = 0; j < a.cols; j++) {
        double square = creal(column(a, j)[j]);
        for (int k = 0; k < j; k++)
            square -= squared_modulus(column(a, k)[j]);
        if (!(square > 0))
            return false;
        finish_column(a, 0, j, square);
    }
    return true;
}

/* The first place of the largest square, or `count` if none is above the floor. */
static int largest_of(const double *squares, int first, int count, double floor)
{
    int place = count;
    for (int i = first; i < count; i++)
        if (__builtin_expect(squares[i] > floor, 0)) {
            floor = squares[i];
            place = i;
        }
    return place;
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        const __typeof__(a) kept = (a);                                                            \
        (a) = (b);                                                                                 \
        (b) = kept;                                                                                \
    } while (0)

/* Exchanges unknowns j <= p, below the diagonal of the columns from `first` on. */
static void exchange_unknowns(block a, int first, int j, int p)
{
    if (p == j)
        return;
    entry *restrict near = column(a, j);
    for (int k = first; k < j; k++)
        SWAP(column(a, k)[j], column(a, k)[p]);
    for (int i = j + 1; i < p; i++) {
        const entry kept = conjugated(near[i]);
        near[i] = conjugated(column(a, i)[p]);
        column(a, i)[p] = kept;
    }
    near[p] = conjugated(near[p]);
    for (int i = p + 1; i < a.rows; i++)
        SWAP(near[i], column(a, p)[i]);
}

/* Columns are finished a panel at a time, and one product then updates the rest. Finished panels
 * get their later exchanges at the end, when each column can take all of them in the cache. */
static int pivoted_cholesky(block a, double floor, int *order, double *work)
{
    enum { PANEL = SMALL_TRIANGLE };
    const int n = a.rows;
    double *squares = work; /* the diagonal of what is left */
    double *partners = work + n;
    for (int i = 0; i < n; i++) {
        squares[i] = creal(column(a, i)[i]);
        order[i] = i;
    }
    int rank = 0;
    for (int p, first = 0; (p = largest_of(squares, rank, n, floor)) < n; rank++) {
        if (rank == first + PANEL) {
            const block rest = block_rows(a, rank, n - rank);
            const block panel = block_cols(rest, first, PANEL);
            subtract_lower(block_cols(rest, rank, n - rank), panel, OP_ADJOINT, panel);
            first = rank;
        }
        partners[rank] = p;
        SWAP(order[rank], order[p]);
        SWAP(squares[rank], squares[p]);
        exchange_unknowns(a, first, rank, p);
        finish_column(a, first, rank, squares[rank]);
        for (int i = rank + 1; i < n; i++)
            squares[i] -= squared_modulus(column(a, rank)[i]);
    }
    for (int k = 0; k < rank; k++)
        for (int j = (k / PANEL + 1) * PANEL; j < rank; j++)
            SWAP(column(a, k)[j], column(a, k)[(int)partners[j]]);
    return rank;
}
