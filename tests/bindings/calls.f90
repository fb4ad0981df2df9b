! Makes every call of the Fortran module, against plain sums. Rank r has the points r + i / n.
! With an argument, rank 1 stops at the start.
module calls_kernel
    use hierax
    implicit none
contains
    elemental complex(c_double_complex) function wave(x, y, shift)
        real(c_double), intent(in) :: x, y, shift

        wave = exp(cmplx(-abs(x - y), x - 2 * y, c_double))
        if (abs(x - y) < 1d-9) wave = wave + shift
    end function

    integer(c_int) function waves(data, rows, columns, block) bind(c)
        type(c_ptr), value :: data, block
        type(hx_points), intent(in) :: rows, columns
        real(c_double), pointer :: x(:), y(:), shift
        complex(c_double_complex), pointer :: entries(:, :)
        integer :: j

        call c_f_pointer(data, shift)
        call c_f_pointer(rows%x, x, [rows%count])
        call c_f_pointer(columns%x, y, [columns%count])
        call c_f_pointer(block, entries, [rows%count, columns%count])
        do j = 1, size(y)
            entries(:, j) = wave(x, y(j), shift)
        end do
        waves = merge(1, 0, shift < 0)
    end function
end module

program calls
    use calls_kernel
    implicit none

    integer, parameter :: n = 200
    integer(c_int64_t), parameter :: one = 1, two = 2
    real(c_double), target :: points(1, n)
    real(c_double), allocatable :: everywhere(:)
    type(c_ptr) :: context, solver
    integer :: i, first

    call expect(hx_context_create_world(context) == HX_OK, 'context')
    if (command_argument_count() > 0 .and. hx_context_rank(context) == 1) stop
    everywhere = [(real(i, c_double) / n, i=1, n * hx_context_size(context))]
    first = n * hx_context_rank(context)
    points(1, :) = everywhere(first + 1:first + n)
    call try_callback()
    call try_builtin()
    call try_periods()
    deallocate (everywhere)
    call hx_context_destroy(context)
    call expect(.not. c_associated(context), 'cleared context')

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what

        if (.not. holds) error stop what//': '//hx_error_message()
    end subroutine

    subroutine try_callback()
        real(c_double), target :: shift
        complex(c_double_complex) :: b(n, 2), x(n, 2), y(n)
        procedure(hx_entries), pointer :: entries
        type(hx_kernel) :: kernel
        type(hx_report) :: report

        shift = 500
        entries => waves
        kernel = hx_kernel(entries=c_funloc(entries), data=c_loc(shift), is_complex=.true., &
                           smooth=.true.)
        b(:, 1) = [(sum(wave(points(1, i), everywhere, shift)), i=1, n)]
        b(:, 2) = [(sum(wave(points(1, i), everywhere, shift) * everywhere), i=1, n)]
        call expect(hx_solver_create(context, hx_cloud_of(points), kernel, &
                    hx_options(tolerance=1d-10, method=HX_METHOD_DIRECT, threads=1), solver) &
                    == HX_OK, 'create')
        call expect(hx_solve(solver, HX_PLAIN, two, b, x) == HX_OK, 'solve')
        call expect(all(abs(x(:, 1) - 1) + abs(x(:, 2) - points(1, :)) < 1d-8), 'solution')

        report = hx_solver_report(solver)
        call expect(report%unknowns == size(everywhere) .and. report%threads == 1, 'sizes')
        call expect(report%method == HX_METHOD_DIRECT .and. report%residual <= 1d-10, 'outcome')
        call expect(hx_string(report%phases(HX_PHASE_FACTOR + 1)%name) == 'factor', 'phase')
        call expect(report%levels(report%level_count)%cells == 2**(report%level_count - 1), &
                    'levels')

        call expect(hx_multiply(solver, HX_TRANSPOSE, one, x, y) == HX_OK, 'multiply')
        y = y - [(sum(wave(everywhere, points(1, i), shift)), i=1, n)]
        call expect(all(abs(y) < 1d-5), 'product')

        shift = -1
        i = hx_solver_set_kernel(solver, kernel)
        if (i == HX_OK) i = hx_solve(solver, HX_PLAIN, one, b, x)
        call expect(i == HX_ERROR_KERNEL, 'failing kernel')
        call hx_solver_destroy(solver)
    end subroutine

    ! The exponential kernel on a grid is a Markov chain, for which all is known.
    subroutine try_builtin()
        real(c_double), parameter :: length = 0.01d0, rho = exp(-1 / (n * length))
        real(c_double), target :: beyond(1, 1)
        real(c_double) :: logdet, z(n), y(n), x(n), forms(1), field(1)
        type(hx_builtin), target :: parameters
        type(hx_kernel) :: kernel

        parameters = hx_builtin(family=HX_EXPONENTIAL, length=-1)
        call expect(hx_builtin_kernel(parameters, kernel) == HX_ERROR_ARGUMENT, 'bad length')
        call expect(index(hx_error_message(), 'positive') > 0, 'message')
        parameters%length = length
        call expect(hx_builtin_kernel(parameters, kernel) == HX_OK, 'kernel')
        call expect(hx_solver_create(context, hx_cloud_of(points), kernel, &
                    hx_options(tolerance=1d-10), solver) == HX_OK, 'create')
        call expect(hx_logdet(solver, logdet) == HX_OK, 'logdet')
        call expect(abs(logdet - (size(everywhere) - 1) * log(1 - rho**2)) < 1d-7, 'determinant')

        ! With y = G z, y . A^-1 y = z . z; one rank sees the whole sums.
        z = sin(50 * points(1, :))
        call expect(hx_sample(solver, one, z, y) == HX_OK, 'sample')
        call expect(hx_solve(solver, HX_PLAIN, one, y, x) == HX_OK, 'solve')
        if (size(everywhere) == n) call expect(abs(sum(y * x - z * z)) < 1d-6, 'square root')

        beyond = 0
        x = 1
        call expect(hx_evaluate(solver, hx_cloud_of(beyond), one, x, field) == HX_OK, 'evaluate')
        call expect(abs(field(1) - rho / (1 - rho)) < 1d-8, 'field')
        call expect(hx_quadratic_forms(solver, hx_cloud_of(beyond), forms) == HX_OK, 'forms')
        call expect(abs(forms(1) - rho**2) < 1d-8, 'form')
        call hx_solver_destroy(solver)
    end subroutine

    ! Every rank's points go once round the circle, so all rows have one sum.
    subroutine try_periods()
        real(c_double), parameter :: pi = acos(-1d0)
        real(c_double) :: x(n), y(n)
        type(hx_builtin), target :: parameters
        type(hx_kernel) :: kernel

        parameters = hx_builtin(family=HX_EXPONENTIAL, nugget=1, periods=[1, 0, 0])
        call expect(hx_builtin_kernel(parameters, kernel) == HX_OK, 'periodic kernel')
        call expect(logical(kernel%smooth) .and. nint(kernel%periods(1)) == 1, 'declarations')
        call expect(hx_solver_create(context, hx_cloud_of(points), kernel, &
                    hx_options(tolerance=1d-10), solver) == HX_OK, 'create')
        x = 1
        call expect(hx_multiply(solver, HX_PLAIN, one, x, y) == HX_OK, 'multiply')
        call expect(all(abs(y - 1 - sum(exp(-abs(sin(pi * everywhere)) / pi))) < 1d-6), 'row sums')
        call hx_solver_destroy(solver)
    end subroutine
end program
