// Opens a cosigned checkpoint with Go's note package, and prints the names of the keys that verified.
package main

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// The note package has no type 0x04, so this follows c2sp.org/tlog-cosignature.
type witness struct {
	name  string
	typed []byte
}

func (w witness) Name() string { return w.name }

func (w witness) KeyHash() uint32 {
	hash := sha256.Sum256(append([]byte(w.name+"\n"), w.typed...))
	return binary.BigEndian.Uint32(hash[:])
}

func (w witness) Verify(text, signature []byte) bool {
	message := fmt.Sprintf("cosignature/v1\ntime %d\n%s", binary.BigEndian.Uint64(signature), text)
	return w.typed[0] == 4 && ed25519.Verify(w.typed[1:], []byte(message), signature[8:])
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var input struct {
		LogKey      string
		WitnessKeys []string
		Note        string
	}
	must(0, json.NewDecoder(os.Stdin).Decode(&input))
	keys := []note.Verifier{must(note.NewVerifier(input.LogKey))}
	for _, vkey := range input.WitnessKeys {
		parts := strings.SplitN(vkey, "+", 3)
		keys = append(keys, witness{parts[0], must(base64.StdEncoding.DecodeString(parts[2]))})
	}
	names := []string{}
	for _, signature := range must(note.Open([]byte(input.Note), note.VerifierList(keys...))).Sigs {
		names = append(names, signature.Name)
	}
	must(0, json.NewEncoder(os.Stdout).Encode(names))
}
