package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"slices"
)

type request struct {
	Vector []*float64 `json:"vector"` // Without the pointer, a null would be taken for 0.
	K      *int       `json:"k"`
}

// A response has either matches or an error.
type response struct {
	Matches []match `json:"matches,omitempty"`
	Error   string  `json:"error,omitempty"`
}

func newHandler(ix *index) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /search", func(w http.ResponseWriter, r *http.Request) {
		limit := int64(1024 + 64*ix.cols)
		unit, k, err := parse(http.MaxBytesReader(w, r.Body, limit), ix.rows, ix.cols)
		if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
			reply(w, http.StatusRequestEntityTooLarge, response{Error: fmt.Sprintf("the request has more than %d bytes, for a vector of %d numbers", limit, ix.cols)})
			return
		} else if err != nil {
			reply(w, http.StatusBadRequest, response{Error: err.Error()})
			return
		}
		matches, err := ix.search(r.Context(), unit, k)
		if err != nil {
			log.Println("search:", err)
			reply(w, http.StatusInternalServerError, response{Error: err.Error()})
			return
		}
		reply(w, http.StatusOK, response{Matches: matches})
	})
	return mux
}

func reply(w http.ResponseWriter, status int, body response) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}

// parse returns a request's vector, scaled to length 1, and the number of rows that it asks for.
func parse(body io.Reader, rows, cols int) (unit []float32, k int, err error) {
	var req request
	d := json.NewDecoder(body)
	d.DisallowUnknownFields()
	if err := d.Decode(&req); err != nil {
		return nil, 0, fmt.Errorf(`the request is not JSON such as {"vector": [1, 2], "k": 10}: %w`, err)
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil, 0, errors.New("the request goes on after its JSON object")
	}
	if k = min(10, rows); req.K != nil {
		k = *req.K
	}
	switch {
	case k < 1 || k > rows:
		return nil, 0, fmt.Errorf("k is %d, and must be from 1 to %d", k, rows)
	case len(req.Vector) != cols:
		return nil, 0, fmt.Errorf("the vector has %d numbers, and a row has %d", len(req.Vector), cols)
	case slices.Contains(req.Vector, nil):
		return nil, 0, fmt.Errorf("number %d of the vector is null", slices.Index(req.Vector, nil))
	}
	unit, err = direction(req.Vector)
	return unit, k, err
}

// direction is [unitRows] for one vector, on the host.
func direction(vector []*float64) ([]float32, error) {
	var largest, length float64
	for _, x := range vector {
		largest = max(largest, math.Abs(*x))
	}
	if largest == 0 {
		return nil, errors.New("the vector is zero, and so has no direction")
	}
	for _, x := range vector {
		length = math.Hypot(length, *x/largest)
	}
	unit := make([]float32, len(vector))
	for i, x := range vector {
		unit[i] = float32(*x / largest / length)
	}
	return unit, nil
}
