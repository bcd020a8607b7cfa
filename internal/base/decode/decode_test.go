package decode

import "testing"

func TestText(t *testing.T) {
	for raw, want := range map[string]string{
		"":                      "",
		"a":                     "a",
		"größe\r\n":             "größe\r\n",
		"Caf\xe9":               "Caf\xe9",
		"\ufeff":                "",
		"\ufeffgröße":           "größe",
		"\xff\xfea\x00\xf6\x00": "aö",
		"\xfe\xff\x00a\x00\xf6": "aö",
		"\xff\xfea\x00b":        "a\ufffd",
		"\xff\xfea\x00\x00\xd8": "a\ufffd",
	} {
		if got := Text(raw); got != want {
			t.Errorf("Text(%q) = %q, want %q", raw, got, want)
		}
	}
}
