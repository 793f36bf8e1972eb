! Dense linear algebra: nested worksharing, private arrays, atomics and serial regions.
subroutine multiply_matrices(a, b, c, n, alpha)
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: a(n, n), b(n, n), alpha
  real(8), intent(inout) :: c(n, n)
  real(8) :: total
  integer :: i, j, k
  !$omp target teams distribute parallel do collapse(2) private(total)
  do j = 1, n
    do i = 1, n
      total = 0
      do k = 1, n
        total = total + a(i, k) * b(k, j)
      end do
      c(i, j) = c(i, j) + alpha * total
    end do
  end do
end subroutine

subroutine scale_columns(a, factors, n)
  implicit none
  integer, intent(in) :: n
  real, intent(inout) :: a(n, n)
  real, intent(in) :: factors(n)
  integer :: i, j
  !$omp target teams distribute
  do j = 1, n
    !$omp parallel do
    do i = 1, n
      a(i, j) = a(i, j) * factors(j)
    end do
  end do
end subroutine

subroutine smooth_blocks(x, n)
  implicit none
  integer, intent(in) :: n
  real, intent(inout) :: x(8, n)
  real :: window(8)
  integer :: i, k
  !$omp target teams distribute parallel do private(window)
  do i = 1, n
    do k = 1, 8
      window(k) = x(k, i)
    end do
    x(1, i) = window(mod(i, 8) + 1)
  end do
end subroutine

subroutine count_signs(x, counts, n, threshold)
  implicit none
  integer, intent(in) :: n
  real, intent(in) :: x(n), threshold
  integer, intent(inout) :: counts(2)
  integer :: i, bin
  !$omp target parallel do private(bin)
  do i = 1, n
    bin = merge(1, 2, x(i) < threshold)
    !$omp atomic update
    counts(bin) = counts(bin) + 1
  end do
end subroutine

subroutine accumulate_prefix(x, n)
  implicit none
  integer, intent(in) :: n
  real(8), intent(inout) :: x(n)
  integer :: i
  !$omp target
  do i = 2, n
    x(i) = x(i) + x(i - 1)
  end do
  !$omp end target
end subroutine

subroutine compute_moments(x, n, mean, square)
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: x(n)
  real(8), intent(out) :: mean, square
  integer :: i
  mean = 0
  square = 0
  !$omp target teams distribute parallel do reduction(+: mean, square) thread_limit(128)
  do i = 1, n
    mean = mean + x(i)
    square = square + x(i)**2
  end do
end subroutine
