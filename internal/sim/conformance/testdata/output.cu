// Kernels that print.

__global__ void formats(double x, int n) {
  int count = printf("%d %i %u %x %X %o %c %s 100%%\n", n, -n, -n, n, n, n, 'A' + n % 26, "text");
  printf("%d arguments, and %d\n", count, printf("none\n"));
  printf("[%6d] [%-6d] [%06d] [%+d] [% d] [%.4d] [%#x] [%#o] [%8.3x] [%.0d]\n", n, n, -n, n, n, n, n, n, n, 0);
  printf("%hd %hu %ld %lld %llu %llx\n", (short)-n, (unsigned short)-n, -5000000000L * n, 1LL << 62, -1ULL, 0xabcdef0123ULL);
  printf("%f %.0f %.10f %10.2f %-10.2f| %+010.2f %#.0f %f\n", x, x, x, x, x, x, x, (float)x);
  printf("%e %.2E %g %g %g %G %.10g %#g %.0g %g\n", x, x, x, x * 1e6, x * 1e-9, x * 1e30, x, 2.0, x, 100000.0);
  printf("%a %.2A %f %f %5.1F %g\n", x, x, x / 0, -x / 0, x / 0, -0.0);
  printf("[%8s] [%-8s] [%.2s] [%3c] %p %p\n", "ab", "ab", "abc", 'z', (void *)0x1234, (void *)0);
}
