#define VECTOR_BYTES 16
#define IS_SINGLE 1
#define IS_COMPLEX 1
#include "dense/variant.h"
