package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/sys/libcuda"
)

// An UpdateResult is the driver's verdict on an update. It converts to and from
// [libcuda.CUgraphExecUpdateResult].
type UpdateResult = snapshot.UpdateResult

// The results of an update.
const (
	UpdateSuccess                   = snapshot.UpdateSuccess
	UpdateFailed                    = snapshot.UpdateFailed
	UpdateTopologyChanged           = snapshot.UpdateTopologyChanged
	UpdateNodeTypeChanged           = snapshot.UpdateNodeTypeChanged
	UpdateFunctionChanged           = snapshot.UpdateFunctionChanged
	UpdateParametersChanged         = snapshot.UpdateParametersChanged
	UpdateNotSupported              = snapshot.UpdateNotSupported
	UpdateUnsupportedFunctionChange = snapshot.UpdateUnsupportedFunctionChange
	UpdateAttributesChanged         = snapshot.UpdateAttributesChanged
)

// An UpdateError is the refusal of an update. The executable is as it
// was; instantiate the new graph instead.
type UpdateError struct {
	Result UpdateResult
	// Node is the node of the new graph that the driver blames, and From is its
	// dependency that does not match. Each is nil if the driver names none.
	Node, From snapshot.Path
	// Changes is every difference from the graph that the executable was last made
	// or updated from. The error's text has those that are not updatable.
	Changes []snapshot.Change

	doubt string // why the result could not be predicted
	err   error
}

func (e *UpdateError) Error() string {
	const most = 5
	var causes []string
	for _, c := range e.Changes {
		if !c.Updatable {
			causes = append(causes, c.Text)
		}
	}
	switch {
	case len(causes) > most:
		causes = append(causes[:most], fmt.Sprintf("and %d more", len(causes)-most))
	case len(causes) > 0:
	case e.doubt != "":
		causes = []string{e.doubt}
	case e.Node != nil:
		causes = []string{fmt.Sprint("the driver blames node ", e.Node)}
		for _, c := range e.Changes {
			if c.New.String() == e.Node.String() {
				causes = append(causes, c.Text)
			}
		}
	default:
		causes = []string{"the driver names no node"}
	}
	return fmt.Sprintf("the update was refused (%s): %s", e.Result, strings.Join(causes, "; "))
}

// Unwrap returns the driver's status.
func (e *UpdateError) Unwrap() error { return e.err }

// Update makes later launches of e do next's work, by cuGraphExecUpdate, which
// is much faster than instantiating next. Launches that are already queued are
// not affected, and next may be changed or closed afterwards.
//
// Arguments, kernels and launch sizes may differ; the nodes' types and edges may
// not. On refusal the error is an [*UpdateError] that says what changed.
//
// The driver would accept a kernel with another cluster size and keep the old size.
// Update refuses that, as [UpdateAttributesChanged].
func (e *Exec) Update(next *Graph) error { return e.update("graph.Exec.Update", next, true) }

// update leaves a refusal's Node, From and Changes empty, unless it is to explain.
func (e *Exec) update(name string, next *Graph, explain bool) error {
	return next.held(name, func() error {
		return e.locked(func(state *execState) error {
			old := state.source
			next.level.model.family.join(old.model.family)
			err := next.locked(func() error {
				if err := next.whole(); err != nil {
					return err
				}
				var info *libcuda.CUgraphExecUpdateResultInfo
				fresh, err := next.newSource(func() (err error) {
					info, err = state.try(next.level)
					return err
				})
				if errors.Is(err, errRefused) {
					refusal := &UpdateError{Result: UpdateAttributesChanged, err: err}
					if info != nil {
						refusal.Result = UpdateResult(info.Result)
					}
					if explain {
						refusal.explain(old, next.level, info)
					}
					return refusal
				}
				if err == nil {
					state.source = fresh
					fresh.model.exposed.CompareAndSwap(false, state.exposed)
				}
				return err
			})
			if err != nil {
				return err
			}
			return old.release()
		})
	})
}

const errRefused = libcuda.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE

// try returns the driver's verdict, or none if it is not safe to ask for one.
func (s *execState) try(next *level) (*libcuda.CUgraphExecUpdateResultInfo, error) {
	if clusters, err := next.clusters(); err != nil || !slices.Equal(clusters, s.clusters) {
		return nil, cmp.Or[error](err, errRefused)
	}
	info := new(libcuda.CUgraphExecUpdateResultInfo)
	return info, libcuda.GraphExecUpdate(s.raw, next.raw, info)
}

// explain fills in as much as can be read. The caller has the family's lock.
func (e *UpdateError) explain(old *source, next *level, info *libcuda.CUgraphExecUpdateResultInfo) {
	after, paths, _ := next.snapshot()
	if info != nil {
		e.Node, e.From = paths[info.ErrorNode], paths[info.ErrorFromNode]
	}
	before := old.frozen
	if _, unchanged := old.model.sources[old]; unchanged {
		before, _, _ = old.model.root.snapshot()
	}
	d, err := snapshot.Diff(before, after)
	if err != nil {
		return
	}
	if !d.Update.Known && slices.Equal(d.Update.Node, e.Node) {
		e.doubt = d.Update.Reason
	}
	e.Changes = d.Changes
	switch {
	case info != nil:
	case d.Update.Result != UpdateSuccess: // The clusters are not all that stands in the way.
		e.Result, e.Node = d.Update.Result, d.Update.Node
	default:
		e.Node = d.Update.Ignored
	}
}
