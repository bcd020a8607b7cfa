// Package decode turns the bytes of a user's file into text.
package decode

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns raw as UTF-8 without a byte-order mark. A mark says that raw is UTF-8 or
// UTF-16. Without one, the bytes stay as they are.
func Text[T string | []byte](raw T) T {
	// These decoders cannot fail: they put U+FFFD in place of what is not valid.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(raw))
	return T(text)
}
