// Reads checkpoints and proofs as JSON, and checks them with Go's checksum database packages.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	var input struct {
		Vkey        string
		Checkpoints []string
		Inclusions  []struct {
			Index      int64
			Entry      []byte
			Hashes     tlog.RecordProof
			Checkpoint string
		}
		Consistencies []struct {
			Older, Newer string
			Hashes       tlog.TreeProof
		}
	}
	check(json.NewDecoder(os.Stdin).Decode(&input))
	keys := note.VerifierList(must(note.NewVerifier(input.Vkey)))

	// tlog.ParseTree accepts only the checksum database's own origin.
	open := func(signed string) tlog.Tree {
		lines := strings.Split(must(note.Open([]byte(signed), keys)).Text, "\n")
		return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
	}

	sizes := []int64{}
	for _, signed := range input.Checkpoints {
		sizes = append(sizes, open(signed).N)
	}
	for _, proof := range input.Inclusions {
		tree := open(proof.Checkpoint)
		check(tlog.CheckRecord(proof.Hashes, tree.N, tree.Hash, proof.Index, tlog.RecordHash(proof.Entry)))
	}
	for _, proof := range input.Consistencies {
		older, newer := open(proof.Older), open(proof.Newer)
		check(tlog.CheckTree(proof.Hashes, newer.N, newer.Hash, older.N, older.Hash))
	}
	check(json.NewEncoder(os.Stdout).Encode(sizes))
}
