// Stands in for the driver, NVRTC or cuBLAS, on a machine without a GPU. VERSION
// is 1000 × major + 10 × minor.
static const int major = VERSION / 1000, minor = VERSION % 1000 / 10;

int cuDriverGetVersion(int *version) { return *version = VERSION, 0; }
int cuInit(unsigned flags) { return 100; }
int nvrtcVersion(int *high, int *low) { return *high = major, *low = minor, 0; }
int cublasGetProperty(int which, int *value) { return *value = which ? minor : major, 0; }
int cublasLtGetProperty(int which, int *value) { return *value = which ? minor : major, 0; }
