// The rule language. docs/language.md gives its meaning.
//
// No decision needs more than a few tokens of lookahead, and only brackets recurse. The grammar accepts somewhat
// more than the language does, because the checker can say better what is wrong.
grammar Rules;

// Put before the last expression of a block, which could otherwise be read as more of the `let` above it.
tokens { RESULT }

// The parser calls `item`, `ruleHead` and `clause` in turn, so that an error spoils only one of them.
file : (item | ruleHead clause* '}')* EOF ;

item
  : 'onnx' INTEGER                                                          # onnxItem
  | 'ruleset' setName optionList?                                           # rulesetItem
  | 'import' STRING                                                         # importItem
  | 'pattern' name parameters '=' pattern ('where' expression)?             # patternItem
  | 'fn' name parameters ('->' type)? '=' body                              # functionItem
  | 'native' 'fn' name parameters '->' type                                 # nativeItem
  | 'param' name ':' type '=' expression                                    # paramItem
  | 'ops' name '=' reference ('|' reference)*                               # groupItem
  | 'op' reference parameters '->' parameters ('version' INTEGER)? ('=' body)?  # operatorItem
  | 'target' setName (':' setName)? optionList? '{' targetLine* '}'         # targetItem
  ;

targetLine : ('allow' | 'forbid' | 'avoid' | 'require') pattern ('where' expression)? ;

setName : parameterName ('-' (parameterName | INTEGER))* ;

optionList : '(' (option (',' option)* ','?)? ')' ;
option : name ('=' optionValue)? ;
optionValue : name | FLOAT | '-'? first=INTEGER (dots='..' last=INTEGER?)? | dots='..' last=INTEGER ;

parameters : '(' (parameter (',' parameter)* ','?)? ')' ;
parameter : star='*'? name question='?'? (':' (tensorType | type))? ('=' expression)? ;
tensorType : name '[' (element (',' element)* ','?)? ']' ;

type : (name | '[' type ']' | '(' type (',' type)+ ','? ')') question='?'? ;

body : '{' (letClause+ RESULT)? expression '}' | expression ;

// Rules

ruleHead : 'rule' name optionList? rows* '{' ;
rows : 'for' target 'in' primary ;

clause : matchClause | whereClause | letClause | replaceClause | exampleClause | assumeClause ;
matchClause : 'match' star='*'? pattern ('=' pattern)? ('group' 'by' expression)? ;
whereClause : 'where' expression ;
letClause : 'let' target '=' expression ;
replaceClause : 'replace' replacement (',' replacement)* ','? ;
replacement : expression ('with' expression)? ;
exampleClause : 'example' hint (',' hint)* ','? ;
hint : typedPattern ('=' expression)? ;
assumeClause : 'assume' expression ;

target : name | '(' targetElement (',' targetElement)* ','? ')' ;
targetElement : star='*'? target ;

// Patterns, loosest first

pattern : prefixedPattern ('|' prefixedPattern)* ('as' name)* ;
prefixedPattern : prefixes+=('const' | 'shared')* typedPattern question='?'? ;
typedPattern : primaryPattern (':' (name | '(' pattern ')') listPattern?)? ;
primaryPattern
  : '~' minus='-'? (literal | name)
  | minus='-' (literal | name)
  | literal
  | reference (open='(' (patternArgument (',' patternArgument)* ','?)? ')' resultPatterns?)?
  | listPattern
  | open='(' patternElement (',' patternElement)* comma=','? ')'
  ;
listPattern : '[' (patternElement (',' patternElement)* ','?)? ']' ;
resultPatterns : '{' (patternElement (',' patternElement)* ','?)? '}' ;
patternElement : star='*'? pattern ;
patternArgument : parameterName '=' pattern | '**' name | patternElement ;

// Expressions, loosest first

expression : disjunction ('if' disjunction 'else' disjunction)* ;
disjunction : conjunction ('or' conjunction)* ;
conjunction : negation ('and' negation)* ;
negation : 'not'* comparison ;
comparison : coalescence (comparator coalescence)* ;
comparator : '==' | '!=' | '<' | '<=' | '>' | '>=' | 'not'? 'in' | 'is' 'not'? ;
coalescence : sum ('??' sum)* ;
sum : product (('+' | '-') product)* ;
product : factor (('*' | '/' | '//' | '%') factor)* ;
factor : ('-' | 'const')* primary subscript* ;
subscript : '[' (low=expression bounds? | bounds) ']' ;
bounds : ':' high=expression? (':' step=expression?)? ;
primary
  : literal
  | reference (open='(' (argument (generator+ accumulator? | (',' argument)* ','?))? ')' results?)?
  | bracket='[' (element (generator+ accumulator? | (',' element)* ','?))? ']'
  | open='(' element (',' element)* comma=','? ')'
  ;
// Of `graph(a, b) { r, s }`.
results : '{' (element (',' element)* ','?)? '}' ;
generator : 'for' targetElement (',' targetElement)* 'in' disjunction ('if' disjunction)* ;
accumulator : 'with' targetElement (',' targetElement)* '=' expression ;
element : star='*'? expression ;
argument : parameterName '=' expression | '**' name | element ;

// Words

literal : INTEGER | FLOAT | STRING | 'true' | 'false' | 'none' ;
reference : name (('.' parameterName)* '::' name)? | STRING '::' name ;

name
  : NAME | 'onnx' | 'ruleset' | 'import' | 'rule' | 'pattern' | 'fn' | 'native' | 'ops' | 'op' | 'version'
  | 'param' | 'assume' | 'group' | 'by' | 'target' | 'allow' | 'forbid' | 'avoid' | 'require'
  ;
parameterName
  : name | 'match' | 'where' | 'let' | 'replace' | 'example' | 'with' | 'as' | 'const' | 'shared' | 'if' | 'else'
  | 'for' | 'in' | 'is' | 'and' | 'or' | 'not' | 'none' | 'true' | 'false'
  ;

COLON : ':' ;
INTEGER : DIGITS ;
FLOAT : DIGITS '.' DIGITS EXPONENT? | DIGITS EXPONENT | 'inf' | 'nan' ;
STRING : '"' (~["\\\n] | '\\' ~[\n])* '"' ;
NAME : [a-zA-Z_] [a-zA-Z0-9_]* ;
COMMENT : '#' ~[\n]* -> channel(HIDDEN) ;
SPACE : [ \t\r\n\f]+ -> skip ;
INVALID : . ;

fragment DIGITS : [0-9]+ ;
fragment EXPONENT : [eE] [+-]? DIGITS ;
