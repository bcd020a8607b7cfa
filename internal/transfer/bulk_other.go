//go:build !amd64

package transfer

func bulkCopy(dst, src []byte) { copy(dst, src) }
