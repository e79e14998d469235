//! Finds the columns and the subqueries of an expression.

use super::plan::gap;
use super::planner::{Planner, Role};
use super::schema::same;
use super::tokens::{Token, items, starts};

/// The keywords that an operand follows. Any other word after an operand is a keyword or an alias.
const BEFORE_OPERAND: &str = "ALL AND BETWEEN BY CASE DISTINCT ELSE ESCAPE FROM GLOB GROUP HAVING IN \
                              IS LIKE LIMIT MATCH NOT OFFSET ON OR ORDER REGEXP THEN WHEN WHERE";
/// The operators that a function of the same name carries out.
const FUNCTION_OPERATORS: &str = "GLOB LIKE MATCH REGEXP -> ->>";
const AGGREGATES: &str = "avg count group_concat json_group_array json_group_object \
                          jsonb_group_array jsonb_group_object median percentile percentile_cont \
                          percentile_disc string_agg sum total";

impl<'a> Planner<'a> {
    /// Notes the columns that the expressions use. For each subquery, it adds to `lists` an
    /// expression for the rows that this gives.
    pub(super) fn expression(&mut self, tokens: &'a [Token], lists: &mut Vec<String>) {
        let (mut at, mut expects_operand) = (0, true);
        while let Some(token) = tokens.get(at) {
            let before = at.checked_sub(1).map(|before| &tokens[before]);
            let follows = |keyword| before.is_some_and(|before| before.is(keyword));
            let is_call = tokens.get(at + 1).and_then(Token::group).is_some();
            let is_function = is_call || token.is_any(FUNCTION_OPERATORS);
            if let (Token::Word(name) | Token::Quoted(name) | Token::Symbol(name), true) =
                (token, is_function)
            {
                self.plan.functions.insert(name.to_ascii_lowercase());
            }
            let is_operator = matches!(token, Token::Symbol(_)) || token.is_any(BEFORE_OPERAND);
            match token {
                Token::Group(inner) if starts(inner, "SELECT WITH VALUES") => {
                    let role = if follows("IN") {
                        Role::List
                    } else if follows("EXISTS") {
                        Role::Exists
                    } else {
                        Role::Value
                    };
                    lists.push(self.subquery(inner, role));
                }
                Token::Group(inner) => self.expression(inner, lists),
                Token::Word(_) if token.is("OVER") && !expects_operand => self.refuse(gap::WINDOW),
                Token::Word(_) if token.is_any("random randomblob") && is_call => {
                    self.refuse(gap::RANDOM);
                }
                Token::Word(_) | Token::Quoted(_) if follows("IN") => {
                    self.plan.gaps.insert(gap::SHAPE);
                }
                Token::Word(_) | Token::Quoted(_)
                    if expects_operand && !is_call && !is_operator =>
                {
                    at += self.column(&tokens[at..]) - 1;
                }
                _ => {}
            }
            (at, expects_operand) = (at + 1, is_operator);
        }
    }

    /// Notes the use of the column with which the tokens start, and says how many of them name it.
    fn column(&mut self, tokens: &[Token]) -> usize {
        let mut length = 1;
        while length + 1 < tokens.len() && tokens[length].is(".") {
            length += 2;
        }
        let alias = length.checked_sub(3).and_then(|at| tokens[at].name());
        let name = tokens[length - 1].name().unwrap_or_default();
        let scopes = std::mem::take(&mut self.scopes);
        for scope in scopes.iter().rev() {
            let mut is_found = false;
            for source in scope {
                if alias.map_or(!source.needs_alias, |alias| same(alias, &source.alias)) {
                    is_found |= self.use_column(source, name) || alias.is_some();
                }
            }
            if is_found {
                break;
            }
        }
        self.scopes = scopes;
        length
    }

    /// An expression for the rows from which a subquery's value is made.
    fn subquery(&mut self, tokens: &'a [Token], role: Role) -> String {
        let selected = self.select(tokens, role);
        let (rows, sql) = (selected.rows_column, selected.sql);
        if role == Role::List {
            return format!("(SELECT group_concat({rows}, '') FROM ({sql}))");
        }
        self.has_limit = true;
        format!("(SELECT {rows} FROM ({sql}) LIMIT 1)")
    }
}

/// Whether an expression calls an aggregate function outside its subqueries.
pub(super) fn aggregates(tokens: &[Token]) -> bool {
    tokens.iter().enumerate().any(|(at, token)| {
        let Some(inner) = token.group() else {
            return false;
        };
        let calls = |functions| at > 0 && tokens[at - 1].is_any(functions);
        calls(AGGREGATES)
            || calls("min max") && items(inner).count() == 1
            || !starts(inner, "SELECT WITH VALUES") && aggregates(inner)
    })
}
