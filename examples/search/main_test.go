package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/npy"
)

// save returns the path of a new file.
func save[T any](t *testing.T, s *cuda.Stream, data []T, shape ...int) string {
	file := gt.Get(os.Create(filepath.Join(t.TempDir(), "matrix.npy")))(t)
	gt.Do(t, npy.Write(s, file, gt.Own(tensor.Upload(s, data, shape...))(t)), file.Close())
	return file.Name()
}

func start(t *testing.T, dev *cuda.Device, path string) (url string) {
	server := httptest.NewServer(newHandler(gt.Own(openIndex(dev, path, 3))(t)))
	t.Cleanup(server.Close)
	return server.URL + "/search"
}

func post(t *testing.T, url, body string) (status int, answer response) {
	r, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return 0, answer
	}
	defer r.Body.Close()
	if err := json.NewDecoder(r.Body).Decode(&answer); err != nil {
		t.Error(err)
	}
	return r.StatusCode, answer
}

// plainSearch returns every row's match, the best first.
func plainSearch(matrix, query []float32) (matches []match) {
	for row := range slices.Chunk(matrix, len(query)) {
		var dot, rowSquares, querySquares float64
		for i := range row {
			x, y := float64(row[i]), float64(query[i])
			dot, rowSquares, querySquares = dot+x*y, rowSquares+x*x, querySquares+y*y
		}
		matches = append(matches, match{int64(len(matches)), float32(dot / math.Sqrt(rowSquares*querySquares))})
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.Score, a.Score) })
	return matches
}

func agree(got, want []match) bool {
	return slices.EqualFunc(got, want, func(a, b match) bool { return a.Row == b.Row && math.Abs(float64(a.Score-b.Score)) < 1e-5 })
}

func TestConcurrentRequestsAgreeWithAPlainSearch(t *testing.T) {
	dev, s := gt.Open(t)
	const cols = 12
	rows, r := testenv.Size(3000, 100), rand.New(rand.NewPCG(1, 2))
	random := func(n int) []float32 {
		data := make([]float32, n)
		for i := range data {
			data[i] = float32(r.NormFloat64())
		}
		return data
	}
	matrix := random(rows * cols)
	url := start(t, dev, save(t, s, matrix, rows, cols))
	var clients sync.WaitGroup
	for i := range testenv.Size(16, 6) {
		query, k := random(cols), 1+2*i
		body := fmt.Sprintf(`{"vector": %s, "k": %d}`, gt.Get(json.Marshal(query))(t), k)
		clients.Go(func() {
			want := plainSearch(matrix, query)[:k]
			if status, got := post(t, url, body); status != http.StatusOK || !agree(got.Matches, want) {
				t.Errorf("got %d %v, want %v", status, got, want)
			}
		})
	}
	clients.Wait()
}

func TestTiesZeroRowsAndExtremeLengths(t *testing.T) {
	dev, s := gt.Open(t)
	halves := make([]half.Float16, 8)
	half.Encode(halves, []float32{0, 0, -6e4, 0, 3, 4, 6, 8})
	want := []match{{2, 0.6}, {3, 0.6}, {0, 0}, {1, -1}}
	for _, path := range []string{
		save(t, s, halves, 4, 2),
		save(t, s, []float32{0, 0, -1e-30, 0, 0x3p100, 0x4p100, 6, 8}, 4, 2),
		save(t, s, []float64{0, 0, -1e-300, 0, 0x3p1000, 0x4p1000, 6, 8}, 4, 2),
	} {
		if _, got := post(t, start(t, dev, path), `{"vector": [1e300, 0]}`); !agree(got.Matches, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestBadRequests(t *testing.T) {
	dev, s := gt.Open(t)
	url := start(t, dev, save(t, s, []float32{1, 2, 3, 4, 5, 6}, 3, 2))
	for body, want := range map[string]string{
		``:                                "400 the request is not JSON",
		`{"vector": [1, "2"]}`:            "400 the request is not JSON",
		`{"vector": [1, 1e999]}`:          "400 the request is not JSON",
		`{"vector": [1, 2], "top": 1}`:    `unknown field "top"`,
		`{"vector": [1, 2]} {}`:           "400 the request goes on",
		`{"vector": [1, 2, 3]}`:           "400 the vector has 3 numbers, and a row has 2",
		`{"vector": [1, null]}`:           "400 number 1 of the vector is null",
		`{"vector": [0, 0]}`:              "400 the vector is zero",
		`{"vector": [1, 2], "k": 0}`:      "400 k is 0, and must be from 1 to 3",
		`{"vector": [1, 2], "k": 4}`:      "400 k is 4",
		strings.Repeat(" ", 2000) + `{ }`: "413 the request has more than 1152 bytes",
	} {
		if status, got := post(t, url, body); !strings.Contains(fmt.Sprint(status, " ", got.Error), want) {
			t.Errorf("%.40q gets %d %v, want %s", body, status, got, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	_, s := gt.Open(t)
	cut := save(t, s, make([]float32, 4), 2, 2)
	gt.Do(t, os.Truncate(cut, 130))
	for want, path := range map[string]string{
		"no such file":        filepath.Join(t.TempDir(), "none.npy"),
		"truncated":           cut,
		"the shape [4]":       save(t, s, make([]float32, 4), 4),
		"the shape [0 4]":     save(t, s, []float32{}, 0, 4),
		"it holds int32":      save(t, s, make([]int32, 4), 2, 2),
		"row 1 has a NaN or ": save(t, s, []float32{1, 2, 3, float32(math.NaN()), 5, 6}, 3, 2),
	} {
		testenv.WantError(t, run(t.Context(), path, "127.0.0.1:0", 2, io.Discard), path, want)
	}
}

// closeSignal is a listener that says when it has been closed.
type closeSignal struct {
	net.Listener
	closed chan struct{}
}

func (l closeSignal) Close() error {
	defer close(l.closed)
	return l.Listener.Close()
}

func TestARequestInProgressOutlivesTheListener(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	listener, done := closeSignal{gt.Get(net.Listen("tcp", "127.0.0.1:0"))(t), make(chan struct{})}, make(chan error)
	go func() {
		done <- serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			interrupt()
			<-listener.closed
			reply(w, http.StatusOK, response{Error: fmt.Sprint(r.Context().Err())})
		}))
	}()
	if status, got := post(t, "http://"+listener.Addr().String(), ""); status != http.StatusOK || got.Error != "<nil>" {
		t.Errorf("got %d %v", status, got)
	}
	gt.Do(t, <-done)
}
