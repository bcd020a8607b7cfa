// A library that says which install it is from. Built with -DMATE, it asks the
// companion that it links to.
#ifdef MATE
int companion_install(void);
int mate_install(void) { return companion_install(); }
#else
int companion_install(void) { return INSTALL; }
#endif
int install(void) { return INSTALL; }
