// Package graph records GPU work once and replays it with one call.
//
// A [Graph] comes from [Capture], which records what a function queues on a
// stream, or is built from [New] with [Graph.Add]. [Graph.Instantiate] turns it
// into an [Exec], which launches faster than the same calls made one by one, and
// [Exec.Update] changes that in place or says why it cannot. A [Runner] does all of
// this for a loop. [If], [While] and [Switch] put control flow on the GPU, and
// [Graph.Snapshot] gives a graph as plain data. docs/graphs.md is the guide.
//
// A graph, its clones, their executables and their running launches each keep
// alive the buffers and modules that they use, so those may be closed at any
// time. All objects may be used from several goroutines. Errors are those of
// package cuda.
package graph
