package lru

import (
	"fmt"
	"testing"
)

type flag struct{ released bool }

func (f *flag) Release() { f.released = true }

func TestTheLeastRecentlyUsedIsDropped(t *testing.T) {
	var c Cache[*flag]
	key := func(i int) []byte { return fmt.Append(nil, i) }
	flags := make([]flag, Size+1)
	for i := range flags {
		c.Get(key(0))
		c.Add(key(i), &flags[i])
	}
	for i := range flags {
		if got, ok := c.Get(key(i)); ok != (i != 1) || flags[i].released == ok || ok && got != &flags[i] {
			t.Errorf("value %d: found %v, released %v", i, ok, flags[i].released)
		}
	}
	if late := new(flag); c.Add(key(0), late) != &flags[0] || !late.released || flags[0].released {
		t.Error("a second value for a key did not give way to the first")
	}
}
