package ir

import (
	"maps"
	"slices"
)

// An Origin is a piece of memory that a pointer can lead into.
type Origin struct {
	// Symbol is that memory, or the parameter that holds the address of a buffer.
	// It is nil for the nil pointer, and for an address that was made from an integer.
	Symbol *Symbol
	Buffer bool  // The memory is a buffer, and not the parameter itself.
	Offset int64 // of the buffer's address in the parameter
	Local  *Value
	Nil    bool
}

// Unknown reports whether the memory could be any.
func (o Origin) Unknown() bool { return o == Origin{} }

// Space returns where the memory is.
func (o Origin) Space() Space {
	switch {
	case o.Buffer, o.Nil:
		return Global
	case o.Unknown():
		return Generic
	}
	return o.Symbol.Space
}

// Origins says where each pointer of a function can lead.
type Origins struct {
	of     map[*Value][]Origin
	stored map[Origin][]Origin // the pointers that the memory can hold
}

// Origins follows the function's pointers, also through memory.
func (f *Func) Origins() *Origins {
	o := &Origins{map[*Value][]Origin{}, map[Origin][]Origin{}}
	for grown := true; grown; {
		grown = false
		for v := range f.All() {
			switch {
			case v.Type == Ptr:
				grown = addAll(o.of, v, o.derive(v)) || grown
			case v.Op == Store && v.Args[1].Type == Ptr:
				for _, place := range o.Of(v.Args[0]) {
					grown = addAll(o.stored, place, o.Of(v.Args[1])) || grown
				}
			}
		}
	}
	return o
}

func addAll[K comparable](sets map[K][]Origin, k K, more []Origin) (grown bool) {
	for _, origin := range more {
		if !slices.Contains(sets[k], origin) {
			sets[k], grown = append(sets[k], origin), true
		}
	}
	return grown
}

// Of returns where a pointer can lead.
func (o *Origins) Of(p *Value) []Origin {
	switch p.Op {
	case Const:
		return []Origin{{Nil: p.Int == 0}}
	case Addr:
		return []Origin{{Symbol: p.Symbol()}}
	case Param:
		if slices.Contains(p.Symbol().Layout.Buffers(), int(p.Int)) {
			return []Origin{{Symbol: p.Symbol(), Buffer: true, Offset: p.Int}}
		}
		return []Origin{{}}
	}
	return o.of[p]
}

func (o *Origins) derive(v *Value) (origins []Origin) {
	switch v.Op {
	case Local:
		return []Origin{{Symbol: v.Symbol(), Local: v}}
	case Offset, Select, Phi:
		if v.Op == Offset && v.Args[0].Op == Const { // This is how unsafe.Add makes an address from an integer.
			return []Origin{{}}
		}
		for _, arg := range v.Args {
			if arg.Type == Ptr {
				origins = append(origins, o.Of(arg)...)
			}
		}
	case Load:
		for _, place := range o.Of(v.Args[0]) {
			origins = append(origins, o.Held(place)...)
		}
	case Opaque:
		return []Origin{{Nil: true}} // Nothing is read or written through it.
	default:
		return []Origin{{}}
	}
	return origins
}

// Held returns where the pointers in some memory can lead.
func (o *Origins) Held(place Origin) []Origin {
	origins := append(slices.Clone(o.stored[place]), o.stored[Origin{}]...)
	switch s := place.Symbol; {
	case place.Nil, place.Local != nil:
	case place.Unknown(), place.Buffer, s.Space == Shared:
		origins = append(origins, Origin{})
	case s.Space == Params:
		for _, offset := range s.Layout.Buffers() {
			origins = append(origins, Origin{Symbol: s, Buffer: true, Offset: int64(offset)})
		}
	default:
		origins = append(origins, Origin{Nil: true})
		for _, offset := range slices.Sorted(maps.Keys(s.Links)) {
			origins = append(origins, Origin{Symbol: s.Links[offset].Symbol})
		}
	}
	return origins
}

// Space returns the one space that a pointer leads into, or else Generic.
func (o *Origins) Space(p *Value) Space {
	origins := o.Of(p)
	if len(origins) == 0 || slices.ContainsFunc(origins, func(x Origin) bool { return x.Space() != origins[0].Space() }) {
		return Generic
	}
	return origins[0].Space()
}

// Written returns the pointers through which a value may write.
func (v *Value) Written() (pointers []*Value) {
	switch v.Op {
	case Store:
		return v.Args[:1]
	case Asm:
		for i, arg := range v.Args {
			if arg.Type == Ptr && v.Aux.(*Assembly).Writes(i) {
				pointers = append(pointers, arg)
			}
		}
	}
	return pointers
}
