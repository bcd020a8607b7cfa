package profile

import (
	"testing"

	"github.com/cugo/cugo/sys/libcupti"
)

// The two sites launch one executable, as the steps of a graph.Runner do.
func TestWorkWhoseNumberTwoSitesShareHasNoOrigin(t *testing.T) {
	r := &Recorder{external: map[uint32]uint64{}}
	r.sites.start()
	const exec, shared, own = 7, 1, 2
	r.sites.list = []*site{{graph: &executable{id: exec}}, {graph: &executable{id: exec}}}
	for _, call := range []struct {
		number uint32
		site   uint64
	}{{shared, 0}, {shared, 1}, {shared, 1}, {own, 1}} {
		a := libcupti.ActivityExternalCorrelation{
			Kind: libcupti.CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, ExternalKind: externalKind, ExternalId: r.sites.recording<<32 | call.site, CorrelationId: call.number,
		}
		r.take(&a.Kind)
	}
	r.records = []record{{correlation: shared, node: exec << 32}, {correlation: own, node: exec << 32}}
	if events := r.profile(0).Events; events[0].Origin != nil || events[1].Origin == nil || events[1].Origin != r.sites.list[1].origin {
		t.Errorf("the origins are %v and %v", events[0].Origin, events[1].Origin)
	}
}

func TestWorkFromBeforeTheStartIsLeftOut(t *testing.T) {
	r := &Recorder{zero: 100}
	r.sites.start()
	r.sites.list = []*site{{}}
	const ours, foreign = 1, 2
	r.external = map[uint32]uint64{ours: r.sites.recording << 32}
	r.records = []record{
		{Event{Name: "earlier", Start: 10, Duration: 5}, foreign, 0},
		{Event{Name: "ours, by a clock that is behind", Start: 80, Duration: 5}, ours, 0},
		{Event{Name: "later", Start: 90, Duration: 5}, foreign, 0},
	}
	if events := r.profile(0).Events; len(events) != 2 || events[0].Origin == nil || events[1].Name != "later" || events[1].Start != -10 {
		t.Errorf("the events are %+v", events)
	}
}
