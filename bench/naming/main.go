// Command naming meta-trains the model that names incidents, and compares its neural ODE with plain
// prototypes on kinds that it has not seen.
package main

import "github.com/alecthomas/kong"

func main() {
	var commands struct {
		Train   trainCommand   `cmd:"" help:"Meta-train the encoder and the ODE."`
		Compare compareCommand `cmd:"" help:"Print the tables of docs/naming.md."`
	}
	ctx := kong.Parse(&commands)
	ctx.FatalIfErrorf(ctx.Run())
}
