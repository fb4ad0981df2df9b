AC_PREREQ([2.69])
AC_INIT([Hierax], [0.2.0], [], [hierax])
AC_CONFIG_SRCDIR([include/hierax.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall -Wno-portability no-define])
AM_SILENT_RULES([yes])

dnl Never -march or -ffast-math: vector paths are chosen at run time, and the checks rely on NaN.
: "${CFLAGS=-O3 -g}"
HX_PROG_MPI
HX_MPI_FLAGS
AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([$CC does not support OpenMP])])
HX_FORTRAN
LT_INIT([disable-static])
AC_SUBST([LIBRARY_VERSION], [1:0:0])

PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([BLAS], [openblas])
HX_CHECK_LAPACKE
PKG_CHECK_MODULES([NLOPT], [nlopt])
AC_ARG_ENABLE([driver], [AS_HELP_STRING([--disable-driver], [build the libraries alone])])
AM_CONDITIONAL([DRIVER], [test "$enable_driver" != no])
AM_COND_IF([DRIVER], [
  PKG_CHECK_MODULES([DRIVER], [jansson])
  AC_CHECK_LIB([csv], [csv_parse], [DRIVER_LIBS="$DRIVER_LIBS -lcsv"],
               [AC_MSG_ERROR([libcsv was not found])])
  AC_CHECK_LIB([unistring], [u8_casefold], [DRIVER_LIBS="$DRIVER_LIBS -lunistring"],
               [AC_MSG_ERROR([libunistring was not found])])])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([the tests need the Check library])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [EXTRA_CFLAGS=-Werror])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [EXTRA_CFLAGS="$EXTRA_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_SUBST([EXTRA_CFLAGS])

dnl An interpreter built without the sanitizers cannot load a module built with them.
AS_IF([test "$enable_sanitizers" = yes], [: "${enable_python=no}"])
HX_PYTHON
HX_PETSC

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
