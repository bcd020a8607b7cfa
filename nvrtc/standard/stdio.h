#include "stddef.h"

#define EOF (-1)
namespace std {
using ::printf;
}
