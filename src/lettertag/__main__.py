from lettertag.cli import main

main()
