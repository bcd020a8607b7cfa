package escapes

import "slices"

var reordered = []int{1, 2, 3}

func Reorder() { slices.Reverse(reordered) }

// want 43: reordered could be changed … use a copy there
//
//cugo:kernel
func readsReordered(out []int) { out[0] = reordered[out[1]] }

var lent = 1

func Lend() *int { return &lent }

// want 38: lent could be changed … use a copy there
//
//cugo:kernel
func readsLent(out []int) { out[0] = lent }

var (
	backing = [3]int{1, 2, 3}
	window  = backing[1:]
)

func SetThroughWindow() { window[0] = 5 }

// want 48: backing could be changed … use a copy there
//
//cugo:kernel
func readsBacking(out []int) { out[0] = backing[out[1]] }

type tally struct{ n int }

func (t *tally) add() { t.n++ }

var total tally

func Add() { total.add() }

// want 45: total could be changed … use a copy there
//
//cugo:kernel
func readsTotal(out []int) { out[0] = total.n }

var returned = [2]int{1, 2}

// want 35: returned could be changed … use a copy there … in all, at … in readsReturned, at
func all() []int { return returned[:] }

func SetReturned() { all()[0] = 5 }

//cugo:kernel
func readsReturned(out []int) { out[0] = all()[out[1]] }

var visited = [2]int{1, 2}

// want 38: visited could be changed … use a copy there … in visit, at … in readsVisited, at
func visit(f func(*int)) { f(&visited[0]) }

func SetVisited() { visit(func(p *int) { *p = 5 }) }

//cugo:kernel
func readsVisited(out []int) { visit(func(p *int) { out[0] = *p }) }

var (
	aliased = []int{1, 2}
	alias   = aliased
)

func SetAlias() { slices.Reverse(alias) }

//cugo:kernel
func readsAliased(out []int) {
	// want 11: aliased could be changed … use a copy there
	out[0] = aliased[out[1]]
	// want 15: alias could be changed … use a copy there
	out[1] = len(alias)
}

// The host may call a function that keeps a table to itself, and may read the table.
var private = []int{1, 2}

func find(v int) int { return slices.IndexFunc(private, func(p int) bool { return p == v }) }

func Find(v int) int { return find(v) + private[0] + len(private) + slices.Max(private) }

//cugo:kernel
func readsPrivate(out []int) { out[0] = find(out[1]) }

var whole, half = func() (_, _ []int) {
	s := []int{1, 2}
	return s, s[1:]
}()

func SetHalf() { half[0] = 5 }

//cugo:kernel
func readsWhole(out []int) {
	// want 11: whole could be changed … use a copy there
	out[0] = whole[out[1]]
}
