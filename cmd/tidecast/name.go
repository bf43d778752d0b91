package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"tidecast/forecast"
	"tidecast/forecast/archive"
	"tidecast/ingest/datafile"
	"tidecast/models/naming"
)

type nameCommand struct {
	fileInput `embed:""`

	Labels string `required:"" placeholder:"FILE" help:"Past incidents: CSV with the header series,time,name."`
	Out    string `required:"" placeholder:"FILE" help:"File of prototypes to write."`
}

func (*nameCommand) Help() string {
	return `Makes a prototype for each name in the list, from its incidents and the others in the readings. One example of a name is enough. With --prototypes, or a stream's setting of that name, new incidents then carry the nearest name or "unknown".

Examples:

	tidecast name meters.csv --labels incidents.csv --out names.safetensors
	tidecast replay today.csv --prototypes names.safetensors --alerts alerts.jsonl > /dev/null`
}

func (c *nameCommand) Run(ctx context.Context) error {
	if err := cmp.Or(refuseToOverwrite(c.File, c.Out), refuseToOverwrite(c.Labels, c.Out)); err != nil {
		return err
	}
	// A configuration may well name the very file that is about to be made.
	c.Settings.Prototypes, c.Settings.Every = "", 0
	stream, err := c.stream(nil)
	if err != nil {
		return err
	}
	labels, err := datafile.ReadNamedLabels(c.Labels, c.options(c.mapping, stream.Rules().Zone(), 0))
	if err != nil {
		return err
	}
	var past archive.Archive
	var lost losses
	engine, err := c.process(ctx, stream, forecast.Publish, func(out *forecast.Output) {
		lost.add(out)
		past.Add(out)
	})
	if err != nil {
		return err
	}
	if err := lost.report(engine.Len()); err != nil {
		return err
	}
	examples, err := c.claim(&past, labels)
	if err != nil {
		return err
	}
	return c.learn(examples, past.Unclaimed())
}

// claim finds each label's excerpt, and tells of all the faulty labels at once.
func (c *nameCommand) claim(past *archive.Archive, labels []datafile.Label) (map[string][]naming.Excerpt, error) {
	examples := map[string][]naming.Excerpt{}
	var faults []error
	for _, label := range labels {
		where := fmt.Sprintf("%s: %.40q at %s", c.Labels, label.Name, label.Start.UTC().Format(time.RFC3339Nano))
		example, err := past.Claim(label.Name, label.Series, label.Start, label.End)
		if err := cmp.Or(naming.CheckName(label.Name), err); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", where, err))
			continue
		}
		if !example.Detected {
			warn("%s raises no alert, so its time is taken as exact; others like it may need a higher --sensitivity", where)
		}
		examples[label.Name] = append(examples[label.Name], example.Excerpt)
	}
	return examples, errors.Join(faults...)
}

func (c *nameCommand) learn(examples map[string][]naming.Excerpt, others []naming.Excerpt) error {
	model, err := naming.Embedded()
	if err != nil {
		return err
	}
	prototypes, err := model.Learn(examples, others)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Labels, err)
	}
	data, err := prototypes.Marshal()
	if err != nil {
		return err
	}
	if err := replaceFile(c.Out, data); err != nil {
		return err
	}
	alike := map[string]int{}
	for _, excerpt := range others {
		name, _ := prototypes.Name(excerpt)
		alike[name]++
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Wrote %s.\n\nname\texamples\tother incidents like them\n", c.Out)
	for _, kind := range prototypes.Kinds {
		fmt.Fprintf(table, "%s\t%d\t%d\n", kind.Name, kind.Examples, alike[kind.Name])
	}
	fmt.Fprintf(table, "%s\t\t%d\n", naming.Unknown, alike[naming.Unknown])
	return table.Flush()
}
