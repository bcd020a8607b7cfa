// Package libnvrtc is the whole NVRTC 13.0 API, generated from nvrtc.h and
// unchecked. Most programs want package nvrtc.
//
// Names, errors and pointers follow the rules in [github.com/cugo/cugo/sys/libcuda].
package libnvrtc
