! Module arrays with descriptors, captured scalars, and a device function that another file calls.
module fields
  implicit none
  real(8), allocatable :: pressure(:, :), flux(:, :)
  integer :: nx, ny
contains
  pure real(8) function limit_slope(left, right)
    !$omp declare target
    real(8), intent(in) :: left, right
    limit_slope = merge(0d0, 2 * left * right / (left + right), left * right <= 0)
  end function

  subroutine split_flux(value, positive, negative)
    !$omp declare target
    real(8), intent(in) :: value
    real(8), intent(out) :: positive, negative
    positive = max(value, 0d0)
    negative = value - positive
  end subroutine

  subroutine reset_fields(ambient)
    real(8), intent(in) :: ambient
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, ny
      do i = 1, nx
        pressure(i, j) = ambient
        flux(i, j) = 0
      end do
    end do
  end subroutine

  real(8) function sum_pressure() result(total)
    integer :: i
    total = 0
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, nx
      total = total + pressure(i, 1)
    end do
  end function
end module
