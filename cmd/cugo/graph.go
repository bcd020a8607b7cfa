package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cugo/cugo/cmd/cugo/internal/draw"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/base/picture"
	"github.com/cugo/cugo/internal/base/wholefile"
)

// A graphFile is the path of a graph, or "-" for standard input.
type graphFile string

func (f graphFile) String() string {
	if f == "-" {
		return "standard input"
	}
	return string(f)
}

func (f graphFile) read(c *console) (*snapshot.Graph, error) {
	in := c.in
	if f != "-" {
		file, err := os.Open(string(f))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	g, err := snapshot.Read(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f, errors.Unwrap(err))
	}
	return g, nil
}

// A drawing is the flags that ask for one.
type drawing struct {
	Output string `short:"o" placeholder:"FILE" help:"Write a .svg, .png, .html, .dot, .mmd (Mermaid) or .json file."`
	Format string `placeholder:"FORMAT" help:"svg, png, html, dot, mermaid or json, whatever the name of the file. Without -o it goes to standard output."`
}

// A subject is what a drawing is of.
type subject struct {
	picture *picture.Graph
	title   []string
	json    func(io.Writer) error
}

var formats = map[string]func(io.Writer, subject) error{
	"svg":     func(w io.Writer, s subject) error { return draw.SVG(w, s.picture, s.title) },
	"png":     func(w io.Writer, s subject) error { return draw.PNG(w, s.picture, s.title) },
	"html":    func(w io.Writer, s subject) error { return draw.HTML(w, s.picture, s.title) },
	"dot":     func(w io.Writer, s subject) error { return s.picture.WriteDOT(w) },
	"mermaid": func(w io.Writer, s subject) error { return s.picture.WriteMermaid(w) },
	"json":    func(w io.Writer, s subject) error { return s.json(w) },
}

var aliases = map[string]string{"mmd": "mermaid", "gv": "dot", "htm": "html"}

func (d drawing) wanted() bool { return d != drawing{} }

func (d drawing) printed() bool { return d.wanted() && (d.Output == "" || d.Output == "-") }

// write writes the drawing, but never over one of the inputs.
func (d drawing) write(c *console, s subject, inputs ...graphFile) error {
	name := strings.ToLower(d.Format)
	if name == "" {
		name = strings.ToLower(strings.TrimPrefix(filepath.Ext(d.Output), "."))
	}
	if alias, ok := aliases[name]; ok {
		name = alias
	}
	if formats[name] == nil {
		return fmt.Errorf("%q is not a format: end the name of the file in one of %s, or give one as --format", name, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	if d.printed() {
		return formats[name](c.out, s)
	}
	target, _ := os.Stat(d.Output)
	for _, input := range inputs {
		source, _ := os.Stat(string(input))
		if file, ok := c.in.(*os.File); ok && input == "-" {
			source, _ = file.Stat()
		}
		if os.SameFile(source, target) {
			return fmt.Errorf("%s is an input, and would be lost: choose another name for -o", d.Output)
		}
	}
	var data bytes.Buffer
	if err := formats[name](&data, s); err != nil {
		return err
	}
	return wholefile.Write(d.Output, data.Bytes())
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
