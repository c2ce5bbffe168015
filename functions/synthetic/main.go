// Synthetic is the Lambda function that checks the deployed bot every five minutes.
package main

import (
	"github.com/fifobot/fifobot/app"
	"github.com/fifobot/fifobot/shared/awsrun"
)

func main() { awsrun.Synthetic(app.New()) }
