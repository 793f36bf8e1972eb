module loops
  use iso_c_binding
  implicit none
  interface
    real(c_double) function exchange_left(value) bind(c)
      import :: c_double
      real(c_double), value :: value
      !$omp declare target
    end function
    real(c_double) function exchange_right(value) bind(c)
      import :: c_double
      real(c_double), value :: value
      !$omp declare target
    end function
  end interface
contains
  subroutine swap_across_teams(x, n)
    integer, value :: n
    real(c_double) :: x(4096)
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: x)
    do i = 1, n
      x(i) = exchange_left(x(i))
    end do
  end subroutine

  subroutine swap_in_one_team(x, n)
    integer, value :: n
    real(c_double) :: x(4096)
    integer :: i
    !$omp target parallel do map(tofrom: x)
    do i = 1, n
      x(i) = exchange_right(x(i))
    end do
  end subroutine
end module
