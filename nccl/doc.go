// Package nccl moves and combines buffers among GPUs, with NVIDIA's NCCL 2.23 or later.
//
// A [Comm] is one rank of a communicator, on one device. [NewComms] makes all the
// ranks of one in a process, and [NewComm] or [NewCommFromFile] one of them.
//
// Every rank must make the same collective calls in the same order, with the same
// lengths. A call queues work on a stream of the rank's device, keeps its buffers
// alive, and can be captured; then every rank captures it, and launches its graph
// as often as the others. The first call of each kind blocks while it connects to
// the other ranks, so give each rank a goroutine, or use [Group].
//
// If a rank dies, the others' communicators are aborted: their work ends with
// undefined results, and every wait that covers that work fails with
// [ErrAborted]. NCCL notices that at once over a network. Within a host it may not,
// and [WithTimeout] or [Comm.Abort] ends the work.
//
// It is tested with two processes on one GPU, and on the simulator. Several
// physical GPUs and several hosts are untested.
package nccl
