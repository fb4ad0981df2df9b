/* The figures that tune accuracy control. */
#ifndef HIERAX_SOLVER_TUNING_H
#define HIERAX_SOLVER_TUNING_H

static const double DEFAULT_TOLERANCE = 1e-6;

static const int LEAF_SIZE = 64; /* the most unknowns in a leaf */

/* Up to here no method compresses anything; and the automatic one, for which it would not pay. */
static const int DENSE_SIZE = 400;
static const int AUTOMATIC_DENSE_SIZE = 900;

/* A leaf's samples on a surface, where it has about SURFACE_CROWDING close cells. They grow with
 * the square of the crowding, up to a limit. */
static const double SAMPLES_A_DIGIT = 14;
static const double SURFACE_CROWDING = 9;
static const double MOST_CROWDING = 1.8;

enum {
    BATCH_WIDTH = 50,     /* the most vectors that are worked on at once */
    MANY_VECTORS = 6,     /* from here on, the automatic method is direct */
    CHECKED_POINTS = 384, /* in a sampled check */
    WITNESS_POINTS = 48,  /* in a sample of the columns */
    FULLY_CHECKED = 4096, /* up to this many unknowns, the check takes all rows */
    DENSE_RESORT = 12000, /* up to this many, the last resort is to compress nothing */
    EXACT_RESORT = 60000, /* and up to this many, to iterate on exact products */
    MOST_ITERATIONS = 30, /* before the preconditioner is tightened */
};

/* Thresholds, as fractions of tolerance times |b| / |x|. */
static const double DIRECT_THRESHOLD = 0.5;
static const double OPERATOR_THRESHOLD = 0.36;
static const double PROVEN_THRESHOLD = 0.4;
static const double PRODUCT_THRESHOLD = 0.14;

/* Errors act (1 + gain |b| / (|x| |A|))^power times more on x than on noise: a fit to covariances,
 * Laplace's kernel, and Helmholtz's up to wavenumber 40 on the unit sphere. */
static const double SMOOTH_GAIN = 220;
static const double DIRECT_POWER = 0.19;
static const double OPERATOR_POWER = 0.25; /* warier, since a miss costs it a second build */

/* In small singular values: a larger |b| / |x| earns no more, since errors on a smooth x add up. */
static const double LARGEST_RATIO = 6;

/* An operator is kept for vectors that ask for a threshold up to this many times lower. */
static const double OPERATOR_SLACK = 1.5;

/* The preconditioner's, as a fraction of a typical small singular value. */
static const double LOOSE_THRESHOLD = 0.012;
static const double LOOSE_IN_VOLUMES = 0.16; /* where ranks cost more, and iterations do not */

/* In roundoffs of a row's norm: the least threshold for single precision, and for double. */
static const double SINGLE_FLOOR = 2.5;
static const double DOUBLE_FLOOR = 2;

/* In roundoffs of a typical small singular value: the threshold that errs as much as elimination in
 * single precision, whose rounding the skeletons' weights magnify. */
static const double CHOLESKY_NOISE = 18;
static const double LU_NOISE = 45;
static const double MOST_NOISE = 0.72; /* of the threshold */

/* The largest condition number, times the roundoff, that is factored in single precision. */
static const double SINGLE_CONDITION = 0.5;

/* A failed factorization's threshold is divided by this. */
static const double TIGHTENING = 30;

/* A check that fails by no more than this factor is first met with a few more iterations. */
static const double NEAR_MISS = 3;

/* Of the tolerance: where an iteration stops, leaving the rest for the operator's error. */
static const double ITERATION_SHARE = 0.4;

/* In even shares of a source's squared norm: an entry so large that its own column is looked at. */
static const double HEAVY_SHARE = 32;

/* Rows drawn, for each squared tolerance of error that those columns foretell. */
static const double POINTS_A_TOLERANCE = 384;

/* What a row's squared error counts as when it is not finite. */
static const double HUGE_ERROR = 1e100;

/* A part has flaws if it errs this many times more than its threshold and rounding explain. */
static const double FLAW_FACTOR = 3;
static const double ROUNDING_GROWTH = 10;

/* The odd points that a first mending may add, and at least their share of all points. Each further
 * one may add twice as many. Past the last share, exact products cost less. */
static const double FIRST_ODD_POINTS = 256;
static const double FIRST_ODD_SHARE = 1.0 / 128;
static const double MOST_ODD_SHARE = 1.0 / 3;

/* A sampled check passes if its mean square, plus this many standard errors, is within bounds. */
static const double CHECK_CONFIDENCE = 4;
static const double CHECK_MARGIN = 0.82;

/* One that fails with an estimate below this share of the bound is repeated on more rows. */
static const double SECOND_LOOK = 0.93;

/* How often the checked points double: after misses or on a doubt, and if doubts remain. */
static const int WARY_DOUBLINGS = 3;
static const int MOST_CHECK_DOUBLINGS = 6;

/* How often in a row an iteration goes on after a miss. */
static const int MOST_RESUMPTIONS = 2;

/* Rounding is measured where this many times its likely effect would exceed the tolerance:
 * once, and several times. */
static const double ROUNDING_WATCH = 300;
static const double ROUNDING_DOUBT = 3;
static const double ROUNDING_MARGIN = 1.5;

/* A residual within this factor of the rounding is as low as it will get. */
static const double NEAR_ROUNDING = 10;

/* Where fewer rows than this hold a sample's error, those unseen may hold this many times more. */
static const double FEW_ROWS = 8;
static const double UNSEEN_FACTOR = 50;

/* In thresholds: an error that is put down to too few samples. */
static const double UNEXPLAINED_ERROR = 10;

/* Of a typical small singular value: the most at which a definite matrix tends to stay so. */
static const double DEFINITE_THRESHOLD = 0.25;

/* Up to this many unknowns, a last resort is tried even where it is unlikely to help. */
static const int CHEAP_RESORT = 2000;

#endif
