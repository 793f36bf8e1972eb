subroutine scale_vector(x, y, factor, n)
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: x(n), factor
  real(8), intent(out) :: y(n)
  integer :: i
  !$omp target teams distribute parallel do simd map(to: x) map(from: y)
  do i = 1, n
    y(i) = factor * x(i)
  end do
end subroutine

subroutine advance(dt, dx)
  use fields
  implicit none
  real(8), intent(in) :: dt, dx
  real(8) :: positive, negative
  integer :: i, j
  !$omp target teams distribute parallel do collapse(2)
  do j = 2, ny - 1
    do i = 2, nx - 1
      flux(i, j) = limit_slope(pressure(i, j) - pressure(i - 1, j), pressure(i + 1, j) - pressure(i, j)) / dx
    end do
  end do
  !$omp target teams distribute parallel do private(positive, negative)
  do i = 2, nx - 1
    call split_flux(flux(i, 1), positive, negative)
    pressure(i, 1) = pressure(i, 1) - dt * (positive - negative)
  end do
end subroutine

subroutine copy_halo(u, n, width)
  implicit none
  integer, intent(in) :: n, width
  real, intent(inout) :: u(n, n)
  integer :: i
  !$omp target teams distribute parallel do map(tofrom: u)
  do i = 1, n
    u(i, 1) = u(i, 1 + width)
  end do
end subroutine

real function find_largest_change(old, new) result(largest)
  implicit none
  real, intent(in) :: old(:), new(:)
  integer :: i
  largest = 0
  !$omp target teams distribute parallel do reduction(max: largest)
  do i = 1, size(old)
    largest = max(largest, abs(new(i) - old(i)))
  end do
end function
