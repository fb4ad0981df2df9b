ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir)/src -I$(top_srcdir)/tests \
	$(BLAS_CFLAGS) $(NLOPT_CFLAGS) $(DRIVER_CFLAGS)
BASE_CFLAGS = -std=c11 -Wall -Wextra -fno-math-errno -fno-semantic-interposition $(EXTRA_CFLAGS)
AM_CFLAGS = $(BASE_CFLAGS) $(OPENMP_CFLAGS)

# Each module.am adds its files to one of three convenience libraries, which the installed
# libraries, the driver and the tests all share:
#   libcomm.la    base, comm and level: MPI alone
#   libcore.la    dense, geometry, kernel, hmatrix, solver, model, mesh and bem
#   libio.la      file formats, for the driver
noinst_LTLIBRARIES = libcomm.la libcore.la
libcomm_la_SOURCES =
libcomm_la_CFLAGS = $(BASE_CFLAGS) -fopenmp-simd
libcomm_la_LIBADD = -lm
libcore_la_SOURCES =
libcore_la_LIBADD = $(BLAS_LIBS) $(NLOPT_LIBS) -lm
libio_la_SOURCES =
libio_la_LIBADD = $(DRIVER_LIBS)

PUBLIC_LDFLAGS = -version-info $(LIBRARY_VERSION) -export-symbols-regex '^hx_'
lib_LTLIBRARIES = libhierax-comm.la libhierax.la
libhierax_comm_la_SOURCES =
libhierax_comm_la_CFLAGS = $(BASE_CFLAGS)
libhierax_comm_la_LIBADD = libcomm.la
libhierax_comm_la_LDFLAGS = $(PUBLIC_LDFLAGS)
# Libtool records the prefix, so a new one must link this library again, and with it the others.
EXTRA_libhierax_comm_la_DEPENDENCIES = config.status
libhierax_la_SOURCES =
libhierax_la_LIBADD = libcore.la libhierax-comm.la
libhierax_la_LDFLAGS = $(PUBLIC_LDFLAGS)

include_HEADERS = include/hierax.h
pkginclude_HEADERS = include/hierax/status.h include/hierax/comm.h include/hierax/level.h \
	include/hierax/mail.h include/hierax/kernel.h include/hierax/builtin.h include/hierax/solver.h

if DRIVER
bin_PROGRAMS = hierax
noinst_LTLIBRARIES += libio.la
endif
hierax_SOURCES =
hierax_LDADD = libio.la libcore.la libcomm.la

check_PROGRAMS =
check_LTLIBRARIES =
TESTS =
EXTRA_DIST = CHANGELOG.md LICENSE README.md bootstrap docs m4/find-launcher
CLEANFILES =

.PHONY: demo
demo: hierax$(EXEEXT)
	@echo "The capacitance of the unit cube, on two ranks:"
	@echo "  mpiexec -n 2 hierax capacitance data/cube.obj --refine 2"
	@echo
	@$(MPIEXEC) -n 2 ./hierax$(EXEEXT) capacitance $(srcdir)/data/cube.obj --refine 2
	@echo
	@echo "Known: 73.5104 pF, or 0.66067815 times 4 pi eps0 (Helsing and Perfekt, 2013)"

include src/base/module.am
include src/comm/module.am
include src/level/module.am
include src/dense/module.am
include src/geometry/module.am
include src/kernel/module.am
include src/hmatrix/module.am
include src/solver/module.am
include src/model/module.am
include src/mesh/module.am
include src/bem/module.am
include src/io/module.am
include src/cli/module.am
include examples/module.am
include packaging/module.am
include fortran/module.am
include python/module.am

include tests/support/module.am
include tests/comm/module.am
include tests/level/module.am
include tests/kernel/module.am
include tests/solver/module.am
include tests/predict/module.am
include tests/model/module.am
include tests/io/module.am
include tests/cli/module.am
include tests/bem/module.am
include tests/bindings/module.am
include tests/running/module.am
include tests/install/module.am
include tests/manual/module.am
include bench/peer/module.am
include bench/simulated/module.am
