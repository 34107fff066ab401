# The man pages, made from the program's own help, and its shell completion.
install(FILES scripts/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME thalweg)

find_program(HELP2MAN help2man)
if(NOT HELP2MAN OR CMAKE_CROSSCOMPILING)
    return()
endif()

# The arguments after the summary are the command, if any.
function(add_man_page page summary)
    file(WRITE ${PROJECT_BINARY_DIR}/man/${page}.include "[NAME]\n${page} \\- ${summary}\n")
    add_custom_command(OUTPUT man/${page}.1 DEPENDS thalweg VERBATIM
        COMMAND ${HELP2MAN} --no-info --include man/${page}.include --output man/${page}.1
                --help-option "${ARGN} --help" ./thalweg
        COMMAND sed -i "/^.SH EXAMPLES/,$ s/^thalweg /.br\\n&/" man/${page}.1) # one example a line
    add_custom_target(man_${page} ALL DEPENDS man/${page}.1)
    install(FILES ${PROJECT_BINARY_DIR}/man/${page}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()

add_man_page(thalweg "fit models and minimise functions, with checked answers")
add_man_page(thalweg-fit "fit a model to a table" fit)
add_man_page(thalweg-predict "apply a saved model to a table" predict)
add_man_page(thalweg-minimize "minimise a formula" minimize)
add_man_page(thalweg-analyze "prove facts about a formula" analyze)
