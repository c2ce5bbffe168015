// Command fifobot runs the bot in app/ locally, and operates a deployed one.
package main

import (
	"github.com/fifobot/fifobot/app"
	"github.com/fifobot/fifobot/shared/cli"
)

func main() { cli.Main(app.New()) }
