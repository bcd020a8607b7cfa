package draw

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is a page in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, page []byte) *tab {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium")
	}
	path := filepath.Join(t.TempDir(), "graph.html")
	must(t, os.WriteFile(path, page, 0o644))
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.NoSandbox, chromedp.WSURLReadTimeout(time.Minute))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); quit(); stop() })
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1400, 900), chromedp.Navigate("file://"+path))
	return b
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

// want waits for an expression to be true.
func (b *tab) want(format string, args ...any) {
	b.t.Helper()
	expr := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expr))
		if must(b.t, err); ok {
			return
		}
	}
	b.t.Fatalf("not true: %s", expr)
}

type area struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

func (a area) middle() (x, y float64) {
	return math.Round(a.X + a.Width/2), math.Round(a.Y + a.Height/2)
}

const nodeArea = `document.querySelectorAll(".node > rect")[%d].getBoundingClientRect()`

func (b *tab) node(i int) area {
	a, err := chromedp.Run(b.ctx, chromedp.Evaluate[area](fmt.Sprintf(nodeArea+".toJSON()", i)))
	must(b.t, err)
	return a
}

func TestPageInChromium(t *testing.T) {
	const markup = `</script></svg><img src=x onerror="window.injected=1"><script>window.injected=1</script>`
	g := resnet(t)
	g.Nodes[7].Label, g.Nodes[8].Kernel.Name = markup, markup
	var page bytes.Buffer
	must(t, HTML(&page, pictureOf(t, g), []string{"</title>" + markup}))
	b := open(t, page.Bytes())
	b.want(nodeArea+".bottom <= innerHeight && "+nodeArea+".right <= innerWidth", 118, 118)

	// A click shows the details, with markup as text.
	b.do(chromedp.MouseClickXY(b.node(7).middle()))
	b.want(`!details.hidden && details.innerText.includes(%q) && details.innerText.includes("nchwToNhwcKernel")`, markup)
	b.want(`window.injected === undefined && document.images.length === 0 && document.scripts.length === 2 && document.title.endsWith(%q)`, markup)
	b.want(`performance.getEntriesByType("resource").length === 0`)
	b.do(chromedp.KeyEvent(kb.Escape))
	b.want(`details.hidden`)

	// A drag pans, and selects nothing.
	before := b.node(30)
	x, y := before.middle()
	b.do(chromedp.DragAndDropXY(x, y, x+100, y+50))
	b.want("Math.abs("+nodeArea+".x - %v) < 1 && details.hidden", 30, before.X+100)

	// The wheel zooms about the pointer.
	x, y = b.node(30).middle()
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, x, y, func(p *input.DispatchMouseEventParams) { p.DeltaX, p.DeltaY = 1, -400 }))
	b.want(nodeArea+".width > %v", 30, 2*before.Width)
	if nowX, nowY := b.node(30).middle(); math.Hypot(nowX-x, nowY-y) > 3 {
		t.Errorf("the node under the pointer moved from %v, %v to %v, %v", x, y, nowX, nowY)
	}
	b.do(chromedp.Click(chromedp.CSS("#fit")))
	b.want("Math.abs("+nodeArea+".x - %v) < 1", 30, before.X)

	// A search covers the whole names, and Enter goes to what it found.
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), "cudafunctor_add<float>"))
	b.want(`document.querySelectorAll(".found").length === 8 && count.textContent.startsWith("8 found")`)
	b.do(chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Enter))
	b.want(`count.textContent === "2 of 8" && details.querySelector("h2").textContent.startsWith("27 ")`)
	if x, y := b.node(27).middle(); x < 300 || x > 700 || y < 400 || y > 550 {
		t.Errorf("the node that was found is at %v, %v", x, y)
	}
}
