from bellgym.cli import main

main()
