package randprog

// Idioms are templates for one kind of code. The tame ones are what kernels are usually made of,
// and what the optimizer is meant to understand. The wild ones overflow, go negative or look
// like the tame ones without being so.
//
// The templates have these words, besides those that [indexing.fill] names plainly:
//
//	{c} a small constant       {v} a variable        {u} one that all threads share
//	{e} an expression          {a} a smaller one     {slot} an index for a store
//	{k} a new int              {s} a new slice       {from}, {to} slices to load and to store
type idioms struct{ tame, wild []string }

var arithmetic = idioms{
	tame: []string{
		"({a} + {a})", "({a} + {c})", "({a} * {c})", "({a}*{u} + {a})", "({a}*{c} + {a})", "({a} / {c})", "({a} % {c})",
		"({a} >> 1)", "({a} << 2)", "({a} & {c})", "min({a}, {a})", "max({a}-{c}, 0)", "max({a}, {a})",
		"min(max({a}-{a}, 0), {u})", "min({a}+1, {u}-1)", "({a} / max({u}, 1))", "({a} % max({u}, 1))", "({u} - 1 - {v}%max({u}, 1))",
		"({v} * ({v} + 1) / 2)", "int(int32({a}))", "int(uint32({a}))",
	},
	wild: []string{
		"({a} - {a})", "({a} - {c})", "({c} - {a})", "(-{a})", "(^{a})", "({a} * {a})", "({a} * -{c})", "({a} / -{c})", "({a} % -{c})",
		"(({a} - {a}) / {c})", "(({a} - {a}) % {c})", "(({a} - {c}) >> 1)", "({a} ^ {a})", "({a} | {c})", "({a} & {a})", "({a} &^ {c})", "({a} & -{c})",
		"({a} + {huge})", "({a} * {huge})", "({a} * {huge} / {huge})", "(({a} + {huge}) % {c})", "({a} * {huge} >> 30)", "min({a}+{huge}, {a})",
		"({a} << ({a} & 63))", "({a} >> ({a} & 63))", "({a} / ({a} | 1))", "({a} % ({a} | 1))",
		"int(int8({a}))", "int(uint8({a}))", "int(uint8({a}) - {c})", "int(int16({a}) * 300)", "int(int32({a}) * p)", "int(int32({a}) + p)",
		"int(uint32({a}) - q)", "int(uint32({a}) / {c})", "int(uint({a}) % {c})", "int(uint({a}-{c}) >> 60)", "int(min(uint({a}-{c}), uint({a})))",
	},
}

var bounds = idioms{
	tame: []string{"{u}", "{u}", "{u}", "{c}", "{c}", "len({from})", "{u}-1", "{u}/{c}", "{v}", "min({u}, {v}+{c})"},
	wild: []string{"{e}", "{u}-{v}", "len({from})-{c}", "{u}*{u}", "{u}+{c}"},
}

var tests = idioms{
	tame: []string{
		"{v} {less} {bound}", "{v} {less} {bound}", "{v} {more} {c}", "{e} {less} {bound}", "{v} > 0 && {v} < {u}-1", "{v} < {u} && {v} < {u}",
		"{v} == 0", "{v}%{c} == 0", "{v} != {v}", "acc > 50",
	},
	wild: []string{
		"{e} {less} {e}", "{e} {more} {e}", "{e} == {e}", "{v} < {u} || {v} < {u}", "!({v} {less} {bound})", "{e} {less} {huge}", "{e} {more} -{c}",
		"uint({e}) {less} uint({bound})", "uint32({e}) {less} q", "int32({e}) {less} p", "({v} < {u}) == ({v} < {u})",
	},
}

var slots = idioms{
	tame: []string{"{own}", "{own}", "{own}", "{own}+{c}", "{own}*4 + {v}%4", "{own}*{c}", "{own}*{u} + {v}", "{v}*total + {own}"},
	wild: []string{"{u}-1-{own}", "{own}-{c}", "{own}+{u}", "{own}^1", "{e}"},
}

var loads = idioms{
	tame: []string{
		"acc = {decayed} + {from}[twin.Read({from}, {e})]",
		"acc = {decayed} + {from}[twin.Read({from}, {e})]",
		"acc = {decayed} + {from}[twin.Read({from}, {v})]",
		"acc = {decayed} + {from}[twin.Read({from}, {v})]",
		"acc = {decayed} + {from}[twin.Read({from}, {c})]",
		"acc = {decayed} + {T}({e})",
		"acc += local[{e}%8]",
		"{k} := index[twin.Read(index, {v})]\nacc = {decayed} + {from}[twin.Read({from}, {k})]",
		"{k} := index[twin.Read(index, {v})]\nacc += {from}[twin.Read({from}, {v})]\n{k} = index[twin.Read(index, {k})]\nacc -= {from}[twin.Read({from}, {k}+1)]",
		"acc = {decayed} + {from}[twin.Read({from}, p*{c}+int32({v}))]",
		"{k} := {e}\nacc += {from}[twin.Read({from}, {k})]\nacc -= {from}[twin.Read({from}, {k}+1)]\nacc = {decayed} + {from}[twin.Read({from}, {k}+{c})]",
		"{k} := 4 * {v}\nacc += {from}[twin.Read({from}, {k})]\nacc -= {from}[twin.Read({from}, {k}+1)]\n" +
			"acc = {decayed} + {from}[twin.Read({from}, {k}+2)]\nacc = {decayed} + {from}[twin.Read({from}, {k}+3)]",
		"if {k} := {e} - {c}; {k} >= 0 && {k} < len({from}) {\nacc = {decayed} + {from}[twin.Read({from}, {k})]\n}",
		"{s} := {from}[{c}*{v}:]\n{k} := [4]{T}({s})\ntwin.ReadAll({s}[:4])\nacc = {decayed} + {k}[0] - {k}[1] + {k}[3]",
	},
	wild: []string{
		"acc = {decayed} + {T}({e}>>31)",
		"acc = {decayed} + {T}(uint({e})>>57)",
		"acc += local[{e}]",
		"acc += {from}[twin.Read({from}, int32({v})+p+int32(q)+{c})]",
		"acc += {from}[twin.Read({from}, int32({e}))]",
		"acc += {from}[twin.Read({from}, uint32({e})+q)]",
		"acc += {from}[twin.Read({from}, uint8({e}))]",
		"acc += {from}[twin.Read({from}, len({from})-1-{v})]",
		"{k} := {e}\nacc += {from}[twin.Read({from}, {k}+1)]\n{to}[twin.Write({to}, {slot})] = acc\nacc -= {from}[twin.Read({from}, {k}-1)]",
		"if {k} := {e}; {k} {less} len({from}) {\nacc = {decayed} + {from}[twin.Read({from}, {k})]\n}",
		"if {k} := {e}; uint32({k}) < uint32(len({from})) {\nacc = {decayed} + {from}[twin.Read({from}, {k})]\n}",
	},
}

var stores = idioms{
	tame: []string{
		"{to}[twin.Write({to}, {slot})] = acc",
		"{to}[twin.Write({to}, {slot})] += acc + {T}({v})",
		"{to}[twin.Write({to}, {slot})] = {from}[twin.Read({from}, {e})]",
		"local[{e}&7] += acc",
		"{k} := 4 * {own}\n{to}[twin.Write({to}, {k})] = acc\n{to}[twin.Write({to}, {k}+1)] = acc + 1\n" +
			"{to}[twin.Write({to}, {k}+2)] = {from}[twin.Read({from}, {k}+1)]\n{to}[twin.Write({to}, {k}+3)] = 3",
		"{k} := 2 * {own}\n{to}[twin.Write({to}, {k})] += acc\n{to}[twin.Write({to}, {k}+1)] -= acc",
	},
	wild: []string{
		"{to}[twin.Write({to}, {e})]++",
		"{k} := {slot}\n{to}[twin.Write({to}, {k})] = 1\nacc += {from}[twin.Read({from}, {e})]\n{to}[twin.Write({to}, {k})] = acc",
		"{s} := {to}[4*{own}:]\n{s}a := {from}[{v}:]\ncopy(twin.WriteAll({s}[:min(4, len({s}))]), twin.ReadAll({s}a[:min(4, len({s}a))]))",
		"{s} := {to}[{own}*{c}:]\nclear(twin.WriteAll({s}[:{v}&3]))",
	},
}

var definitions = idioms{
	tame: []string{
		"{k} := {e}; _ = {k}{+int}",
		"{k} := {e}; _ = {k}{+mutable}",
		"{k} := 0; _ = {k}{+mutable}",
		"{k} := {e} - {c}\nif {k} < 0 {\n{k} = 0\n}{+int}",
		"{k} := {e}\nif {k} >= n {\n{k} = n - 1\n}{+int}",
		"{k} := {e} / {u}; _ = {k}{+int}",
		"{k} := {e} % {u}; _ = {k}{+int}",
		"{k} := int(index[twin.Read(index, {v})]); _ = {k}{+int}",
		"{s} := {from}[{e}:]; _ = {s}{+input}",
		"{s} := {from}[{v}*m:]\n{s} = {s}[:m]{+input}",
		"{s} := {to}[{own}*n : ({own}+1)*n]; _ = {s}{+output}",
	},
	wild: []string{
		"{k} := {e} / {e}; _ = {k}{+int}",
		"{k} := {e} % {e}; _ = {k}{+int}",
		"{k} := {e} >> {v}; _ = {k}{+int}",
		"{k} := {e}\nif {test} {\n{k} = {e}\n}; _ = {k}{+mutable}",
		"{s} := {from}[{v}:{e}]; _ = {s}{+input}",
		"{s} := {from}[:{v}:{e}]\n{s} = {s}[:{v}]{+input}",
		"{s} := x\nif {test} {\n{s} = {to}\n}; _ = {s}{+input}",
	},
}

var updates = idioms{
	tame: []string{"{mutable}++", "{mutable} += {c}", "{mutable} += {u}", "{mutable} = {e}", "if {test} {\n{mutable}++\n}"},
	wild: []string{"{mutable}--", "{mutable} -= {v}", "{mutable} *= {c}", "{mutable} += {huge}", "{mutable} /= 2", "{mutable} += {v}"},
}

var exits = idioms{
	tame: []string{"if {v} >= {u} {\nreturn\n}", "if {own} >= len({to}) {\nreturn\n}"},
	wild: []string{"if {test} {\nreturn\n}", "if {test} {\npanic(\"{k}\")\n}"},
}

var loopExits = idioms{
	tame: []string{"if {v} {more} {bound} {\nbreak\n}", "if {test} {\ncontinue\n}"},
	wild: []string{"if {test} {\nbreak\n}"},
}

var branches = idioms{
	tame: []string{
		"if {test} {\n{block}}",
		"if {own} < {u} {\n{block}}",
		"if {test} {\n{block}} else {\n{block}}",
		"if {k} := {e}; {k} {less} {bound} {{+int}\n{block}}",
	},
	wild: []string{
		"switch {e} {\ncase 0, 33:\n{block}case {c}:\n{block}}",
		"if {test} {\n{block}} else if {test} {\n{block}}",
	},
}

var loops = idioms{
	tame: []string{
		"for {k} := range {bound} {{+int}\n_ = {k}\n{loop}}",
		"for {k} := range {bound} {{+int}\n_ = {k}\n{loop}}",
		"for {k} := {v}; {k} {less} {bound}; {k}++ {{+int}\n{loop}}",
		"for {k} := 0; {k} {less} {bound}; {k} += {c} {{+int}\n{loop}}",
		"for {k} := 0; {k}+{c} {less} {bound}; {k} += {c} {{+int}\n{loop}}",
		"for {k} := {bound} - 1; {k} {more} 0; {k}-- {{+int}\n{loop}}",
		"for {k} := g; {k} < {bound}; {k} += total {{+int}{+own}\n{loop}}",
		"for {k} := g; {k} < len({to}); {k} += total {{+int}{+own}\n{loop}}",
		"for {k} := t; {k} < {bound}; {k} += size {{+int}\n{loop}}",
		"for {k} := 1; {k} {less} {bound}; {k} *= 2 {{+int}\n{loop}}",
		"for {k} := {bound}; {k} > 0; {k} /= 2 {{+int}\n{loop}}",
		"for {k} := size / 2; {k} > 0; {k} >>= 1 {{+int}\n{loop}}",
		"for {s}, {k} := 0, {v}; {s} < {bound}; {s}, {k} = {s}+1, {k}+{u} {{+int}\n{loop}}",
		"for {s}, {k} := 0, {u}*{u}; {s} < {bound}; {s}, {k} = {s}+{c}, {k}-{u} {{+int}\n{loop}}",
		"for {s}, {k} := {bound}, {v}; {s} > 0; {s}, {k} = {s}-1, {k}+{c} {{+int}\n{loop}}",
		"for {k} := -{c}; {k} <= {c}; {k}++ {{+int}\n{loop}}",
		"{s} := {from}[{v}:]\nfor {k}, e := range twin.ReadAll({s}[:{u}]) {{+int}\nacc += e + {T}({k})\n{loop}}",
		"{s} := int(index[twin.Read(index, {v})])\nfor {k} := {s}; {k} < {s}+{c}; {k}++ {{+int}\n{loop}}",
	},
	wild: []string{
		"for {k} := {e}; {k} {less} {e}; {k} += {v} {{+int}\n{loop}}",
		"for {k} := {e}; {k} {more} {e}; {k} -= {c} {{+int}\n{loop}}",
		"for {k} := {v}; {k} != {bound}; {k}++ {{+int}\n{loop}}",
		"for {k} := {v}; {k} > 0; {k} += {huge} {{+int}\n{loop}}",
		"for {k} := {v}; {k} {less} {u}; {k} += {u} {{+int}\n{loop}}",
		"for {k} := n - {c}; {k} {less} n; {k} += {c} {{+int}\n{loop}}",
		"for {s}, {k} := 0, {v}; {s} < {bound}; {s}, {k} = {s}+1, {k}-{v} {{+int}\n{loop}}",
		"for {s}, {k} := 0, {v}; {s} < {bound}; {s}, {k} = {s}+1, {k}+{huge} {{+int}\n{loop}}",
		"for {k} := {v}; {k} != 0; {k} <<= 3 {{+int}\n{loop}}",
		"for {k} := {v}; {k} {less} {bound}; {k} *= {c} {{+int}\n{loop}}",
		"for {k} := {v}; {k} {less} {bound}; {k}++ {{+mutable}\n{loop}}",
		"for {s} := int32({v}); {s} {less} p; {s} += {c} {\n{k} := int({s}); _ = {k}{+int}\n{loop}}",
		"for {s} := q; {s} {less} q+{c}; {s}++ {\n{k} := int({s}); _ = {k}{+int}\n{loop}}",
		"for {s} := uint8({v}); {s} < 200; {s} -= {c} {\n{k} := int({s}); _ = {k}{+int}\n{loop}}",
		"for {s} := {from}; len({s}) {more} {c}; {s} = {s}[{c}:] {{+input}\n{loop}}",
	},
}

// openLoops leave their counters in scope.
var openLoops = idioms{
	tame: []string{
		"{k} := 0\nfor ; {k}+4 <= n; {k} += 4 {{+int}\n{loop}}\nfor ; {k} < n; {k}++ {\n{loop}}",
		"{k} := {v}\nfor ; {k} {less} {bound}; {k} += {c} {{+int}\n{loop}}",
		"{k}, {s} := 0, {bound}\nfor {k} < {s} {\ntwin.Step()\nmiddle := ({k} + {s}) / 2\n" +
			"if {from}[twin.Read({from}, middle)] < acc {\n{k} = middle + 1\n} else {\n{s} = middle\n}\n}{+int}",
	},
	wild: []string{
		"{k} := {e}\nfor ; ; {k}-- {{+int}\n{loop}if {k} {less} 0 {\nbreak\n}\n}",
		"{k}, {s} := {v}, {bound}\nfor ; {k} < {s}; {k}, {s} = {k}+1, {s}-1 {{+int}\n{loop}}",
		"{k}, {s} := {v}, {v}\nfor range {c} {{+int}\n{k}, {s} = {s}, {k}+{s}\n{loop}}",
	},
}

const twoDimensions = "h := twin.GlobalIdx().Y\ncell := h*n + g\nif g >= n || h >= m {\nreturn\n}\n_ = cell\n"

// fillTile gives shared memory its contents before any thread can leave out its part.
const fillTile = "tile := twin.Shared[[64]{T}]()[:]\nfor i := range tile {\nif t == 0 && twin.ThreadIdx().Y == 0 {\ntile[twin.Write(tile, i)] = {T}(i + b)\n}\n}\ntwin.SyncThreads()\n"

var tileRounds = []string{
	"twin.SyncThreads()\ntile[twin.Write(tile, t)] = acc\ntwin.SyncThreads()\nacc += tile[twin.Read(tile, {e}%64)]\n",
	"for {k} := size / 2; {k} > 0; {k} /= 2 {\ntwin.SyncThreads()\nif t < {k} {\nv := tile[twin.Read(tile, t+{k})]\ntile[twin.Write(tile, t)] += v\n}\n}\n" +
		"twin.SyncThreads()\nacc += tile[twin.Read(tile, 0)]\n",
	"for {k} := 0; {k} < n; {k} += size {\ntwin.Step()\ntwin.SyncThreads()\ntile[twin.Write(tile, t)] = x[twin.Read(x, {k}+t)]\ntwin.SyncThreads()\n" +
		"for i := range {c} {\nacc = {decayed} + tile[twin.Read(tile, i)]\n}\n}\n",
}

var endings = []string{
	"sums[twin.Write(sums, {own})] = acc\n",
	"sums[twin.Write(sums, {own})] = acc + local[{v}&7]\n",
	"if {own} < len(sums) {\nsums[twin.Write(sums, {own})] = acc + {T}({v})\n}\n",
}
