package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/edit"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
	"github.com/minikafka/minikafka/lab"
)

// topicsFile, in the home, holds the file's topics as up last applied them.
const topicsFile = "topics.json"

// answerTimeout outlasts a verb, which gives up after a minute.
const answerTimeout = 90 * time.Second

type upCommand struct {
	lastingFlags
	Yes        bool `short:"y" help:"Do not ask before a change that deletes records."`
	Background bool `hidden:"" help:"Be the broker that up starts."`

	home   home.Home
	agreed []string // Losses.
}

// Run starts the broker in the background, or brings the one that runs there in line with the file and the flags.
func (u *upCommand) Run(ctx context.Context) (err error) {
	if u.home, err = home.Find(); err != nil {
		return err
	}
	if u.Background {
		return u.serveInBackground(ctx)
	}
	u.logTo = io.Discard // The broker says it again.
	o, logOutput, err := u.lastingOptions()
	if err != nil {
		return err
	}
	defer logOutput.Close()
	done, err := takeTurn(ctx, u.home)
	if err != nil {
		return err
	}
	defer done()
	if u.home.Runs() && !u.home.Serves() {
		note("Waiting for the broker, which is starting or stopping.")
	}
	running, err := u.home.Broker(ctx)
	switch {
	case err != nil && !errors.Is(err, home.ErrDown):
		return err
	case running != nil && !running.Background:
		note("The broker already runs in a terminal, as process %d, and is left as it is. "+
			"To apply an edited file, run minikafka down first.", running.PID)
	default:
		if running, err = u.bringUp(ctx, &o, running != nil); err != nil {
			return err
		}
	}
	fmt.Println(running.ReadyLine)
	return nil
}

func takeTurn(ctx context.Context, h home.Home) (done func(), _ error) {
	return h.TakeTurn(ctx, func() { note("Waiting for another minikafka up or down in %s.", h.Root) })
}

// note prints a line for people, and leaves stdout to what scripts read.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, console.Printable(fmt.Sprintf(format, args...)))
}

// bringUp starts or restarts the broker if it must, and then changes the topics.
func (u *upCommand) bringUp(ctx context.Context, o *lab.Options, runs bool) (*home.Broker, error) {
	last, err := readLastStart(u.home)
	if err != nil {
		return nil, err
	}
	request, err := u.request(o)
	if err != nil {
		return nil, err
	}
	settings := u.settings(o, last)
	var changes []string
	if last.Settings != nil {
		changes = settings.ChangesFrom(last.Settings)
	}
	if err := last.checkBrokers(o, settings); err != nil {
		return nil, err
	}
	starts := !runs || len(changes) > 0 || last.Settings == nil
	if starts {
		if err := u.start(ctx, runs, last, settings, request); err != nil {
			return nil, err
		}
		printLines(changes)
	}
	plan, err := u.changeTopics(ctx, request, starts)
	if err != nil {
		return nil, err
	}
	printLines(plan.Changes)
	for _, line := range plan.Warnings {
		note("Warning: %s.", line)
	}
	if !starts && len(plan.Changes) == 0 {
		note("The broker is already up, and nothing was changed.")
	}
	return u.home.Broker(ctx)
}

// start launches a broker, in place of one that runs, once the user has agreed to what that would delete.
func (u *upCommand) start(ctx context.Context, runs bool, last *lastStart, next edit.Settings, r edit.Request) error {
	var losses []string
	switch {
	case runs && last.Settings["ephemeral"] != "":
		losses = []string{"the broker must restart, and is ephemeral, so all of its records would go"}
	case !last.keepsData(next):
	case runs:
		plan, err := u.ask(ctx, r)
		if err != nil {
			return err
		}
		losses = plan.Losses
	default: // It could delete them as it starts, before it can be asked what it holds.
		if loss := r.Policy.MayLoseFrom(last.Policy); loss != "" {
			losses = []string{"topics that follow the broker's settings: " + loss}
		}
	}
	if !u.agrees(losses) {
		return errors.New("nothing was changed; answer y, or give --yes")
	}
	if !runs {
		return u.launch(ctx)
	}
	note("Restarting the broker.")
	if err := stopBroker(ctx, u.home); err != nil {
		return err
	}
	if err := u.launch(ctx); err != nil {
		return fmt.Errorf("%w\nThe broker is down. Mend that, and run minikafka up again", err)
	}
	return nil
}

// changeTopics makes the running broker's topics as the file has them.
func (u *upCommand) changeTopics(ctx context.Context, r edit.Request, justStarted bool) (*edit.Plan, error) {
	plan, err := u.ask(ctx, r)
	if err != nil {
		return nil, err
	}
	if !u.agrees(plan.Losses) {
		return nil, errors.New("the broker is up, and nothing was changed in the topics it had; answer y, or give --yes")
	}
	if !justStarted || len(plan.Changes) > 0 { // Even with no change to make, a reset must know what is declared.
		r.Apply = true
		if _, err := u.ask(ctx, r); err != nil {
			return nil, err
		}
	}
	return plan, home.Write(u.home, topicsFile, r.Applied())
}

func printLines(lines []string) {
	for _, line := range lines {
		fmt.Println(console.Printable(line))
	}
}

func (u *upCommand) request(o *lab.Options) (edit.Request, error) {
	r := edit.Request{Policy: edit.PolicyOf(o.Config)}
	for _, t := range o.Topics {
		if u.fileTopics[t.Name] {
			r.File = append(r.File, t)
		} else {
			r.Flags = append(r.Flags, t)
		}
	}
	var err error
	if r.Before, err = home.Read[[]api.Topic](u.home, topicsFile); errors.Is(err, fs.ErrNotExist) {
		r.Before, err = r.File, nil
	}
	return r, err
}

func (u *upCommand) ask(ctx context.Context, r edit.Request) (*edit.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return home.Ask[edit.Request, *edit.Plan](ctx, u.home, r)
}

// agrees asks about the losses that the user has not agreed to yet.
func (u *upCommand) agrees(losses []string) bool {
	losses = slices.DeleteFunc(slices.Clone(losses), func(loss string) bool { return slices.Contains(u.agreed, loss) })
	if len(losses) == 0 {
		return true
	}
	for _, loss := range losses {
		note("Warning: %s.", loss)
	}
	u.agreed = append(u.agreed, losses...)
	return u.Yes || console.Agrees("This deletes records")
}
