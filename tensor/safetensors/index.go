package safetensors

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/base/decode"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// These are the names that Hugging Face's libraries look for in a folder.
const (
	singleName = "model.safetensors"
	indexName  = singleName + ".index.json"
)

// resolve returns the checkpoint in a folder, and any other path as it is.
func resolve(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, err
	}
	for _, name := range []string{singleName, indexName} {
		inside := filepath.Join(path, name)
		if _, err := os.Lstat(inside); !errors.Is(err, fs.ErrNotExist) {
			return inside, err
		}
	}
	return "", fault.Errorf(fs.ErrNotExist, "the folder %s has neither %s nor %s", path, singleName, indexName)
}

// openIndex adds the tensors that an index lists. A shard's others are left out.
func (f *File) openIndex(path string) error {
	file, size, err := rawio.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > maxHeader {
		return fault.Invalidf("%s has %d bytes, and the most for an index is %d", path, size, maxHeader)
	}
	text, err := io.ReadAll(io.LimitReader(file, size))
	if err != nil {
		return err
	}
	shards, err := parseIndex(text)
	if err != nil {
		return fault.Invalidf("%s: %w", path, err)
	}
	for _, shard := range slices.Sorted(maps.Keys(shards)) {
		h, data, err := f.openShard(filepath.Join(filepath.Dir(path), shard))
		if err != nil {
			return fmt.Errorf("a shard of %s: %w", filepath.Base(path), err)
		}
		listed := shards[shard]
		h.records = slices.DeleteFunc(h.records, func(r record) bool { return !listed[r.name] })
		f.add(h, data)
		for _, name := range slices.Sorted(maps.Keys(listed)) {
			if _, ok := f.places[name]; !ok {
				return fault.Invalidf("%s puts the tensor %.200q in %s, which lacks it", path, name, shard)
			}
		}
	}
	return nil
}

// parseIndex returns the set of tensors in each shard.
func parseIndex(text []byte) (map[string]map[string]bool, error) {
	var weightMap json.RawMessage
	err := eachMember(decode.Text(text), func(name string, value *json.Decoder) error {
		if name == "weight_map" {
			return value.Decode(&weightMap)
		}
		return value.Decode(new(json.RawMessage))
	})
	if err != nil {
		return nil, err
	}
	if weightMap == nil {
		return nil, errors.New("it is not the index of a checkpoint: it has no weight_map")
	}
	shards := map[string]map[string]bool{}
	err = eachMember(weightMap, func(name string, value *json.Decoder) error {
		var shard string
		if err := value.Decode(&shard); err != nil {
			return err
		}
		if !filepath.IsLocal(shard) || strings.Contains(shard, `\`) { // An index means the same on every system.
			return fmt.Errorf("the shard %.200q is not a path within the index's folder", shard)
		}
		if shard = filepath.Clean(shard); shards[shard] == nil {
			shards[shard] = map[string]bool{}
		}
		shards[shard][name] = true
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("its weight_map: %w", err)
	}
	return shards, nil
}

// encodeIndex returns the index of some shards, which have the given names.
func encodeIndex(shards [][]Entry, names []string) ([]byte, error) {
	var index struct {
		Metadata struct {
			TotalSize int64 `json:"total_size"`
		} `json:"metadata"`
		WeightMap map[string]string `json:"weight_map"`
	}
	index.WeightMap = map[string]string{}
	for i, shard := range shards {
		for _, e := range shard {
			index.Metadata.TotalSize += e.info.size()
			index.WeightMap[e.name] = names[i]
		}
	}
	text, err := json.MarshalIndent(index, "", "  ")
	return append(text, '\n'), err
}
