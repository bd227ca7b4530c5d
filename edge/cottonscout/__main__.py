from cottonscout.cli import main

main()
