#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
typedef long double max_align_t;
typedef decltype(nullptr) nullptr_t;
namespace std {
using ::max_align_t;
using ::nullptr_t;
using ::ptrdiff_t;
using ::size_t;
#if __cplusplus >= 201703L
enum class byte : unsigned char {};
#endif
}
