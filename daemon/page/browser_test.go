//go:build browser

package page

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tidecast/daemon/demo"
)

var (
	picture     = flag.String("picture", "", "write the README's picture to this `file`")
	screenshots = flag.String("screenshots", "", "write a picture of each view to this `directory`")
)

// tab is a page in headless Chromium. A script error, a breach of the content security policy or
// a request to another server fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

func openTab(t *testing.T, in *instance) *tab {
	ctx, cancel := context.WithTimeout(context.Background(), 9*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx,
		chromedp.WithAllocatorOptions(chromedp.DisableGPU, chromedp.Env("TZ=UTC"), chromedp.Flag("hide-scrollbars", true),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true)),
		chromedp.WithListener(func(event any) {
			switch e := event.(type) {
			case *runtime.EventExceptionThrown:
				t.Errorf("script error: %v", e.ExceptionDetails.Exception.Description)
			case *log.EventEntryAdded:
				if e.Entry.Source == "security" {
					t.Error(e.Entry.Text)
				}
			case *network.EventRequestWillBeSent:
				if strings.HasPrefix(e.Request.URL, "http") && !strings.HasPrefix(e.Request.URL, in.URL()) {
					t.Errorf("the page fetched %s", e.Request.URL)
				}
			}
		}))
	t.Cleanup(cancel)
	b := &tab{t, ctx, in.URL()}
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) open(fragment string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+"/#"+fragment))
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// until waits for a JavaScript expression to hold.
func (b *tab) until(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); err == nil && holds {
			return
		}
	}
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	b.t.Fatalf("never true: %s (%v)\n%s", condition, err, text)
}

// shows waits for a visible element to hold some text.
func (b *tab) shows(id, text string) {
	b.t.Helper()
	b.until("document.getElementById(%[1]q).checkVisibility() && document.getElementById(%[1]q).textContent.includes(%q)", id, text)
}

func (b *tab) save(path string) {
	b.t.Helper()
	image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err = errors.Join(err, os.WriteFile(path, image, 0o644)); err != nil {
		b.t.Fatal(err)
	}
}

// painted holds when a fair part of the canvas is in the forecast's colour.
const painted = `((canvas) => {
	const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
	let count = 0;
	for (let i = 0; i < pixels.length; i += 4) count += pixels[i + 3] > 0 && pixels[i + 2] > pixels[i] + 80;
	return count > 1000;
})(document.querySelector("canvas"))`

func TestBrowserFollowsALiveSeries(t *testing.T) {
	in := serve(t, Config{})
	b := openTab(t, in)
	b.open("")
	b.shows("absent", "No series yet")
	in.feed("meters", at("a", 0, 101.5))
	b.shows("latest", "101.5")
	b.shows("score-note", "warming up")
	in.feed("meters", spiking("a")[1:]...)
	b.shows("score-note", "an incident is open")
	b.shows("past", "1,000, expected")
	b.until("%s", painted)

	b.do(chromedp.Click(chromedp.CSS(`[data-view="incidents"]`)))
	b.shows("open", "2026-03-10 20:20:00")
	b.do(chromedp.Click(chromedp.CSS(`[data-view="partitions"]`)))
	b.shows("partitions", "running")
	in.change(func() { in.problem = errors.New("the brokers are away") })
	b.shows("problem", "the brokers are away")
	in.stop()
	b.shows("health", "Offline")
}

func TestBrowserByKeyboardAndSharedLink(t *testing.T) {
	in := serve(t, Config{})
	in.feed("meters", slices.Concat(spiking("north/a"), noise("north/b", 0, 501), noise("south/c", 0, 501))...)
	b := openTab(t, in)
	b.open("")
	b.shows("name", "north/a")
	b.press("/" + kb.Backspace + "north") // Unlike a keyboard, chromedp types a key whose default was prevented.
	b.shows("matched", "2 series")
	b.press(kb.Enter + "j")
	b.shows("name", "north/b")
	b.press("p[[[]")
	b.shows("health", "Paused")
	b.shows("outlook-title", "In 22 min")
	b.press("t")
	b.until(`getComputedStyle(document.body).backgroundColor === "rgb(13, 19, 25)"`)

	link, err := chromedp.Run(b.ctx, chromedp.Location())
	if err != nil {
		t.Fatal(err)
	}
	_, fragment, _ := strings.Cut(link, "#")
	b.open(fragment)
	b.shows("name", "north/b")
	b.shows("matched", "2 series")
	b.shows("outlook-title", "In 22 min")
}

func TestBrowserKeepsNamesAsText(t *testing.T) {
	const name = `<b id="markup">a&b=c#d 100% + "é"</b>`
	in, owner := serve(t, Config{}), serve(t, Config{})
	in.feed("meters", spiking(name)...)
	owner.feed("meters", at("far", 0, 1))
	in.change(func() { in.others = []Peer{{Name: name, URL: owner.URL()}} })
	b := openTab(t, in)
	for fragment, id := range map[string]string{
		"": "list", "series=" + url.QueryEscape(name): "name", "view=partitions": "peers", "series=far": "absent",
	} {
		b.open(fragment)
		b.shows(id, name)
		b.until(`!document.getElementById("markup")`)
	}
	b.open("view=incidents")
	b.do(chromedp.Click(chromedp.CSS("#open a")))
	b.shows("name", name)
}

// simulated opens a tab on the demo's streams.
func simulated(t *testing.T) *tab {
	in := serve(t, Config{})
	in.feed("readings", demo.NewSimulation(1, start).Until(start.Add(14*time.Second))...)
	return openTab(t, in)
}

func (b *tab) emulate(theme string, width, height int64) {
	b.t.Helper()
	b.open("")
	b.until("localStorage.theme = %q", theme)
	b.do(chromedp.EmulateViewport(width, height, chromedp.EmulateScale(1.5)))
}

func TestBrowserShowsTwoModes(t *testing.T) {
	b := simulated(t)
	b.emulate("dark", 1280, 770)
	b.open("series=meter/compressor")
	b.until(`document.querySelectorAll("#outlook .weight").length >= 2`)
	b.until("%s", painted)
	if *picture != "" {
		b.save(*picture)
	}
}

func TestBrowserFitsEachScreen(t *testing.T) {
	b := simulated(t)
	for _, screen := range []struct {
		theme string
		width int64
	}{{"light", 1280}, {"dark", 360}} {
		b.emulate(screen.theme, screen.width, 770)
		for name, view := range map[string]struct{ fragment, ready string }{
			"list":       {"", `document.querySelector("#list a")`},
			"eeg":        {"series=eeg/O1", painted},
			"stock":      {"series=stock/KELP&span=500", painted},
			"incidents":  {"view=incidents", `document.querySelector("#closed > *")`},
			"partitions": {"view=partitions", `document.querySelector("#peers p")`},
		} {
			b.open(view.fragment)
			b.until("%s", view.ready)
			b.until("document.documentElement.scrollWidth <= %d", screen.width)
			if *screenshots != "" {
				b.save(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, screen.width)))
			}
		}
	}
}
