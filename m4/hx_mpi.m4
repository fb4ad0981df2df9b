dnl HX_PROG_MPI: sets CC to an MPI compiler wrapper that links, and MPIEXEC to a launcher that is seen
dnl to run its programs. With two MPIs installed, plain mpicc and mpiexec may belong to different
dnl ones. Where nothing can be launched, as on some login nodes, it takes the first wrapper that links
dnl and the launcher named after it: mpicc.mpich gives mpiexec.mpich, in the same folder.
AC_DEFUN([HX_PROG_MPI], [
AC_REQUIRE([_HX_FIND_MPICC])
AC_REQUIRE([AC_PROG_CC])
AC_ARG_VAR([MPIEXEC], [the launcher that belongs to MPICC])
AC_MSG_CHECKING([for the launcher of $MPICC])
: "${MPIEXEC:=$hx_launcher}"
AS_IF([test -z "$MPIEXEC"], [
  MPIEXEC=`command -v $MPICC | sed -n 's,mpicc\([[^/]]*\)$,mpiexec\1,p'`
  test -x "$MPIEXEC" || MPIEXEC=mpiexec
  AC_MSG_WARN([no launcher could run two ranks of $MPICC here; set MPIEXEC if $MPIEXEC is wrong])])
AC_MSG_RESULT([$MPIEXEC])
])

AC_DEFUN([_HX_FIND_MPICC], [
AC_ARG_VAR([MPICC], [MPI's C compiler wrapper])
AC_MSG_CHECKING([for an MPI compiler wrapper that works])
cat >conftest.c <<_EOF
#include <mpi.h>
int main(void) { return MPI_Init(0, 0); }
_EOF
hx_mpicc=
hx_launcher=
for hx_try in "${MPICC:-$CC}" mpicc.mpich mpicc mpicc.openmpi; do
  test -n "$hx_try" || continue
  if $hx_try $CPPFLAGS $LDFLAGS conftest.c -o conftest >&AS_MESSAGE_LOG_FD 2>&1; then
    : "${hx_mpicc:=$hx_try}"
    test -z "$MPIEXEC" || break
    if hx_launcher=`CPPFLAGS=$CPPFLAGS LDFLAGS=$LDFLAGS \
                    sh "$srcdir/m4/find-launcher" "$hx_try" 2>&AS_MESSAGE_LOG_FD`; then
      hx_mpicc=$hx_try
      break
    fi
    test "$hx_try" != "$CC" || break
  fi
  test -z "$MPICC" || break
done
rm -f conftest conftest.c
AC_MSG_RESULT([${hx_mpicc:-none}])
AS_IF([test -z "$hx_mpicc"], [AC_MSG_ERROR([install MPICH, or set MPICC to a wrapper that works])])
MPICC=$hx_mpicc
CC=$hx_mpicc
])

dnl HX_MPI_FLAGS: what the wrapper adds, as MPI_CPPFLAGS and MPI_LIBS, so that programs which use
dnl the installed libraries get the same MPI with any compiler. MPI's obsolete C++ classes would
dnl need a library of their own.
AC_DEFUN([HX_MPI_FLAGS], [
MPI_CPPFLAGS="-DMPICH_SKIP_MPICXX -DOMPI_SKIP_MPICXX"
MPI_LIBS=
for hx_flag in `$MPICC -show 2>/dev/null`; do
  AS_CASE([$hx_flag],
          [-I*], [MPI_CPPFLAGS="$MPI_CPPFLAGS $hx_flag"],
          [-L*], [MPI_LIBS="$MPI_LIBS $hx_flag"
                  AS_CASE([$hx_flag], [-L/usr/lib*], [],
                          [MPI_LIBS="$MPI_LIBS -Wl,-rpath,${hx_flag@%:@-L}"])],
          [-l*], [MPI_LIBS="$MPI_LIBS $hx_flag"])
done
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS])
])
