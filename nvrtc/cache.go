package nvrtc

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A cache is a folder of compiled programs. It only saves time, so every
// failure is a miss. An entry is a checksum followed by a [Program] in JSON.
type cache string

const (
	cacheFormat = "1" // part of the key
	entrySuffix = ".nvrtc"
	keepFor     = 30 * 24 * time.Hour
)

func defaultCache() cache {
	switch dir := os.Getenv("CUGO_CACHE"); dir {
	case "off":
		return ""
	case "":
		if dir, err := os.UserCacheDir(); err == nil {
			return cache(filepath.Join(dir, "cugo", "nvrtc"))
		}
		return ""
	default:
		return cache(dir)
	}
}

func (c cache) path(k key) string {
	return filepath.Join(string(c), hex.EncodeToString(k[:])+entrySuffix)
}

// checksum covers the key, so that an entry under the wrong name is a miss too.
func checksum(k key, payload []byte) []byte {
	h := sha256.New()
	h.Write(k[:])
	h.Write(payload)
	return h.Sum(nil)
}

func (c cache) get(k key) *Program {
	data, _ := os.ReadFile(c.path(k))
	if len(data) < sha256.Size {
		return nil
	}
	sum, payload := data[:sha256.Size], data[sha256.Size:]
	p := new(Program)
	if !bytes.Equal(sum, checksum(k, payload)) || json.Unmarshal(payload, p) != nil {
		return nil
	}
	_ = os.Chtimes(c.path(k), time.Time{}, time.Now())
	return p
}

// put writes beside the entry and renames, so that a reader never sees half of
// one and concurrent writers do not mix.
func (c cache) put(k key, p *Program) {
	payload, err := json.Marshal(p)
	if err != nil || os.MkdirAll(string(c), 0o700) != nil {
		return
	}
	c.prune()
	f, err := os.CreateTemp(string(c), "partial-*"+entrySuffix)
	if err != nil {
		return
	}
	_, err = f.Write(append(checksum(k, payload), payload...))
	if errors.Join(err, f.Close()) != nil || os.Rename(f.Name(), c.path(k)) != nil {
		_ = os.Remove(f.Name())
	}
}

var pruned sync.Map // the caches that this process has pruned

func (c cache) prune() {
	if _, done := pruned.LoadOrStore(c, nil); done {
		return
	}
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), entrySuffix) && time.Since(info.ModTime()) > keepFor {
			_ = os.Remove(filepath.Join(string(c), entry.Name()))
		}
	}
}
