// Worker is the Lambda function that runs the bot's handlers.
package main

import (
	"github.com/fifobot/fifobot/app"
	"github.com/fifobot/fifobot/shared/awsrun"
)

func main() { awsrun.Worker(app.New()) }
