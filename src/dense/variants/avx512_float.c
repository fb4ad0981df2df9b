#define VECTOR_BYTES 64
#define IS_SINGLE 1
#define IS_COMPLEX 0
#include "dense/variant.h"
