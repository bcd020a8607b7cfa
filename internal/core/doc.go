// Package core keeps GPU objects alive for as long as work uses them, and is
// the one path by which work reaches a stream.
//
// A [Resource] is a driver object with a reference count and a list of the
// places, each a [Mark] on a stream, where queued work uses it. A [Handle] is
// the user's reference. Work is submitted inside [Stream.Submit], where
// [Op.Use] records the mark or, during a capture, adds the resource to the
// graph's [Set]. A resource is freed once its count is zero and every mark is
// passed; what cannot be freed at once waits with the reaper.
//
// The public packages define their types on this package's, as in
// "type Stream core.Stream". Any package of the module can thus convert one to
// the other, while users see none of the methods here.
//
// Locks are taken in this order: Op (one stream, or all of one capture), event,
// Capture, then any one of Resource, timeline and Device.
package core
