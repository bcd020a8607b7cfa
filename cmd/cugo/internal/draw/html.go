package draw

import (
	"embed"
	"html/template"
	"io"

	"github.com/cugo/cugo/internal/base/picture"
)

//go:embed page
var page embed.FS

// HTML writes the picture as one page that needs no other file. title has at least one line.
func HTML(w io.Writer, g *picture.Graph, title []string) error {
	type node struct {
		Heading string         `json:"heading"`
		Facts   []picture.Fact `json:"facts"`
	}
	t, err := template.ParseFS(page, "page/page.html")
	if err != nil {
		return err
	}
	drawing, nodes := newSVG(newSheet(g, title)), []node{}
	for _, n := range drawing.nodes {
		nodes = append(nodes, node{n.Caption()[0], n.Facts})
	}
	style, _ := page.ReadFile("page/page.css")
	script, _ := page.ReadFile("page/page.js")
	return t.Execute(w, struct {
		Title   string
		Style   template.CSS
		Drawing template.HTML
		Nodes   []node
		Script  template.JS
	}{title[0], template.CSS(style), template.HTML(drawing.String()), nodes, template.JS(script)})
}
