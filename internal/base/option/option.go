// Package option applies the options of the public packages, and names the values of their enums.
package option

import "fmt"

// Apply gives settings to each option that is not nil, and returns them.
func Apply[T any, O ~func(*T)](settings *T, opts []O) *T {
	for _, opt := range opts {
		if opt != nil {
			opt(settings)
		}
	}
	return settings
}

// EnumName returns the name of a value of an enum that counts from 0.
func EnumName[T ~int32](value T, typ string, names ...string) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("%s(%d)", typ, value)
	}
	return names[value]
}
