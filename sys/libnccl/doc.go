// Package libnccl is the whole host API of NCCL 2.29, generated from nccl.h and
// unchecked.
//
// Names, errors and pointers follow the rules in [github.com/cugo/cugo/sys/libcuda].
// An enum's constants start with a capital, as in [NcclSum]. A communicator that
// does not block gives the error [NcclInProgress] for a call that it has begun.
package libnccl
