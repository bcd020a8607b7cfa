// Package core keeps GPU objects alive for as long as work uses them, orders work that uses
// the same memory, and is the one path by which work reaches a stream.
//
// Work is submitted inside [Stream.Submit], whose [Op] declares what it reads and writes.
// Two things follow from that declaration.
//
// Lifetime: a [Resource] is a driver object with a reference count and a list of the places,
// each a [Mark] on a stream, where queued work uses it. A [Handle] is the user's reference. A
// resource is freed once its count is zero and every mark is passed. What cannot be freed at
// once waits with the reaper.
//
// Order: each resource has a ledger of the unfinished operations that read and write its
// ranges. An operation's stream waits for those on other streams that conflict with it.
//
// During a capture, both go into the graph's [Set] instead, and each launch of the graph
// declares the whole set.
//
// The public packages define their types on this package's, as in "type Stream core.Stream".
// Any package of the module can thus convert one to the other, while users see none of the
// methods here.
//
// Locks are taken in this order: a stream (or all those of one capture), an event, a capture,
// ledgers by their resources' ids, and then any one of Resource, timeline and Device. The lock
// mail comes after all of them.
package core
